import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Change, ItemInit } from "./change.js";
import { beginRun, isActive } from "./run.js";
import { ensureTitle, ensureTitleFromMarkdown } from "./title.js";

/** Adds items from the app's backend, and leaves the run, its calls and its queue as they are. */
export function post(change: Change, contents: ItemInit["content"][], requestId: string, wantsAnswer: boolean): void {
  const { lastItemId, lastStepId } = change.state.control;
  const beginsTurn = wantsAnswer && !isActive(change.state);
  const turnId = beginsTurn ? lastItemId + 1 : change.state.run?.turnId;
  for (const content of contents) {
    const { id } = change.add({ content, requestId, turnId, posted: true, state: ItemState.COMPLETE });
    if (content?.case === "message") ensureTitleFromMarkdown(change, content.value.text ?? "");
    if (content?.case === "notice") ensureTitle(change, content.value.text ?? "");
    change.setDetails(id, { afterStepId: lastStepId });
  }
  change.setControl({ activeTime: change.now, ...(wantsAnswer && { owesAnswer: true }) });
  if (beginsTurn) beginRun(change, lastItemId + 1, change.state.run?.clientId);
}
