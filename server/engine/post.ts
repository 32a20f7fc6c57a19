import { create } from "@bufbuild/protobuf";
import { type ItemDetails, ItemDetailsSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Widget } from "../../gen/ts/sidecall/v1/widget_pb.js";
import type { Change, ItemInit } from "./change.js";
import { beginRun, isActive } from "./run.js";
import { isModelSilent } from "./state.js";
import { ensureTitle, ensureTitleFromMarkdown } from "./title.js";

/**
 * Adds items from the app's backend, and leaves the run, its calls and its queue as they are. `unpromptedRuns` is the
 * place that a run which this begins has in a row of runs that nobody asked for.
 */
export function post(
  change: Change,
  contents: ItemInit["content"][],
  requestId: string,
  wantsAnswer: boolean,
  unpromptedRuns = 0,
): void {
  const { lastItemId, lastStepId } = change.state.control;
  const beginsTurn = wantsAnswer && !isActive(change.state) && !isModelSilent(change.state);
  const turnId = beginsTurn ? lastItemId + 1 : change.state.run?.turnId;
  for (const content of contents) {
    const { id } = change.add({ content, requestId, turnId, posted: true, state: ItemState.COMPLETE });
    if (content?.case === "message") ensureTitleFromMarkdown(change, content.value.text ?? "");
    if (content?.case === "notice") ensureTitle(change, content.value.text ?? "");
    change.setDetails(id, { afterStepId: lastStepId });
  }
  change.setControl({ activeTime: change.now, ...(wantsAnswer && { owesAnswer: true }) });
  if (beginsTurn) beginRun(change, lastItemId + 1, change.state.run?.clientId);
  if (beginsTurn || unpromptedRuns === 0) change.setControl({ unpromptedRuns });
}

interface PostedWidget {
  item: Item;
  details: ItemDetails | undefined;
  widget: Widget;
}

/** The user sees the widget change in place. A prompt only grows at its end, so the model is told by an unseen item. */
export function updateWidget(change: Change, { item, details, widget }: PostedWidget, propsJson: string): void {
  if (propsJson === widget.propsJson) return;
  const value = { ...widget, propsJson };
  const kept = details ?? create(ItemDetailsSchema, { itemId: item.id });
  change.put({ ...item, content: { case: "widget", value } });
  change.setDetails(item.id, { ...kept, widgetAsRead: kept.widgetAsRead ?? widget });
  post(change, [undefined], "", false);
  change.setDetails(change.state.control.lastItemId, { widgetAsRead: value, updatedWidgetId: item.id });
}
