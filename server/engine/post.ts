import { create } from "@bufbuild/protobuf";
import { WidgetVersionSchema } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import { type ItemDetails, ItemDetailsSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Widget } from "../../gen/ts/sidecall/v1/widget_pb.js";
import type { Change, ItemInit } from "./change.js";
import { beginRun, isActive } from "./run.js";
import { hasOpenHandoff } from "./state.js";
import { ensureTitle } from "./title.js";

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
  const beginsTurn = wantsAnswer && !isActive(change.state) && !hasOpenHandoff(change.state);
  const turnId = beginsTurn ? lastItemId + 1 : change.state.run?.turnId;
  for (const content of contents) {
    const { id } = change.add({ content, requestId, turnId, posted: true, state: ItemState.COMPLETE });
    if (content?.case === "notice") ensureTitle(change, content.value.text ?? "");
    change.setDetails(id, { afterStepId: lastStepId });
  }
  change.setControl({ activeTime: change.now, ...(wantsAnswer && { owesAnswer: true }) });
  if (beginsTurn) beginRun(change, lastItemId + 1, change.state.run?.clientId);
  if (beginsTurn) change.setControl({ unpromptedRuns });
}

interface PostedWidget {
  item: Item;
  details: ItemDetails | undefined;
  widget: Widget;
}

/** Each is stored again with every update. */
const versionsKept = 8;

/** The user sees the widget change in place. A prompt only grows at its end, so what steps have read is kept for it. */
export function updateWidget(change: Change, { item, details, widget }: PostedWidget, propsJson: string): void {
  if (propsJson === widget.propsJson) return;
  const kept = details ?? create(ItemDetailsSchema, { itemId: item.id });
  const versionOf = (afterStepId: number, propsJson: string) => create(WidgetVersionSchema, { afterStepId, propsJson });
  const { lastStepId } = change.state.control;
  const known = kept.widgetVersions.length > 0 ? kept.widgetVersions : [versionOf(kept.afterStepId, widget.propsJson)];
  const read = known.filter(({ afterStepId }) => afterStepId < lastStepId);
  const widgetVersions = read.length > 0 ? [...read, versionOf(lastStepId, propsJson)].slice(-versionsKept) : [];
  change.put({ ...item, content: { case: "widget", value: { ...widget, propsJson } } });
  change.setDetails(item.id, { ...kept, widgetVersions });
  change.setControl({ activeTime: change.now });
}
