import { create } from "@bufbuild/protobuf";
import { RecapSchema } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import { StateScope } from "../../gen/ts/sidecall/v1/state_pb.js";
import { type Item, ItemSchema, ItemState, NoticeKind } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState, ToolEffect, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { mergeItems } from "../../sdk/timeline/reducer.js";
import { InvalidValue } from "../refusal.js";
import { backgroundCalls, isApart, silence } from "./background.js";
import type { Change, ItemInit } from "./change.js";
import { boundEffects, effectsOf, inputStartOf, mayHaveActed } from "./effects.js";
import { refuseDuringHandoff } from "./handoff.js";
import { beginRun, stopRun } from "./run.js";

// Editing and regenerating. What they replace leaves the timeline and the prompt, and stays in the log.
// Each is given the finished items from its starting point on, for which their outlines will do.

/** An item without its content, but for the little that is read here. */
export function outlineOf(item: Item): Item {
  const { id, turnId, stepId, state, posted, child, content } = item;
  const call = callOf(item);
  const value = call
    ? {
        callId: call.callId,
        name: call.name,
        title: call.title,
        summary: call.summary,
        mode: call.mode,
        state: call.state,
        effect: call.effect,
        inputJson: inputStartOf(call.inputJson),
        background: call.background,
        runByProvider: call.runByProvider,
        deferred: call.deferred,
        stateCall: call.stateCall,
        dueTime: call.dueTime,
      }
    : { ...(content.case === "notice" && { kind: content.value.kind }) };
  const outline = { case: content.case, value };
  return create(ItemSchema, { id, turnId, stepId, state, posted, child, content: outline as ItemInit["content"] });
}

/** Makes way for a message in place of this one. */
export function removeMessage(change: Change, finished: Item[], itemId: number): void {
  refuseDuringHandoff(change);
  const [first] = finished;
  if (first?.id !== itemId || first.content.case !== "message" || first.stepId > 0 || !isReplaceable(first)) {
    throw new InvalidValue(`replaces_item_id ${itemId} names no message of the user's in this session`);
  }
  stopRun(change);
  reopenFrom(change, itemId);
  removeFrom(change, finished, itemId);
}

interface Sender {
  clientId: string;
  requestId: string;
}

export function regenerate(change: Change, finished: Item[], turnId: number, { clientId, requestId }: Sender): void {
  refuseDuringHandoff(change);
  if (finished[0]?.turnId !== turnId || finished[0].id !== turnId) {
    throw new InvalidValue(`turn_id ${turnId} names no turn in this session`);
  }
  stopRun(change);
  const items = mergeItems(change.state.items, finished).filter(isReplaceable);
  // A model that had forgotten a call would make it again.
  const kept = items.findLast((item) => item.turnId === turnId && mayHaveActed(item));
  // The answer to a call that was run within its step follows in that same step.
  const lastKeptStepId = !kept || callOf(kept)?.runByProvider ? 0 : kept.stepId;
  const first = items.find(
    (item) =>
      item.id > (kept?.id ?? turnId) &&
      (item.turnId !== turnId || item.stepId > lastKeptStepId || item.content.case === "notice"),
  );
  reopenFrom(change, turnId);
  removeFrom(change, finished, first?.id ?? Infinity);
  beginRun(change, turnId, clientId, [requestId]);
  change.setControl({ begunByPerson: !finished[0].posted });
}

function removeFrom(change: Change, finished: Item[], firstId: number): void {
  const isRemoved = (item: Item): boolean => item.id >= firstId && isReplaceable(item);
  // A reminder that has yet to come due simply goes, and leaves no effect behind.
  change.remove(backgroundCalls(change.state).filter(({ id, call }) => call.dueTime && isRemoved(change.item(id))));
  const items = mergeItems(change.state.items, finished);
  const removed = items.filter(isRemoved);
  const goneIds = new Set(removed.map(({ id }) => id).filter((id) => !isApart(change.state, id)));
  const gone = items.filter(({ id, child }) => goneIds.has(child?.callItemId ?? id));
  change.remove(gone);
  // Work that is under way cannot be taken back. Its card stays, as a post would, so that the user can cancel it.
  for (const { id } of backgroundCalls(change.state).filter(({ id }) => isRemoved(change.item(id)))) {
    change.put({ ...change.item(id), stepId: 0, posted: true });
    silence(change, id);
  }
  const { recap = create(RecapSchema), control } = change.state;
  const effects = effectsOf(removed, control.lastItemId + 1);
  if (effects.length > 0) change.set({ recap: { ...recap, effects: boundEffects([...recap.effects, ...effects]) } });
  for (const item of gone) noteIfStanding(change, item);
}

/** The user must not take a refund for undone because its card has gone. */
function noteIfStanding(change: Change, item: Item): void {
  const call = callOf(item);
  if (!call || !stands(call)) return;
  const { callId, name, title, summary, state } = call;
  const outcome = state === ToolCallState.SUCCEEDED ? "Done" : "May or may not be done";
  const value = {
    kind: NoticeKind.CALL_STANDS,
    text: `${outcome}: ${summary || title || name}. It has not been undone.`,
    endedCall: { itemId: item.id, callId, name, title, summary, state },
  };
  change.add({ turnId: 0, state: ItemState.COMPLETE, content: { case: "notice", value } });
}

function stands({ state, effect, mode, dueTime, stateCall }: ToolCall): boolean {
  if (effect === ToolEffect.READ_ONLY || mode === ToolMode.HUMAN || dueTime) return false;
  if (stateCall && (stateCall.undone || stateCall.scope === StateScope.SESSION)) return false;
  return state === ToolCallState.SUCCEEDED || state === ToolCallState.OUTCOME_UNKNOWN;
}

/** The model is to read this item and what follows afresh, so what was left out of those gets another chance. */
function reopenFrom(change: Change, firstId: number): void {
  const { recap, control } = change.state;
  if (recap && firstId < recap.endId) {
    change.set({ recap: create(RecapSchema, { effects: recap.effects.filter((each) => each.removedBeforeId > 0) }) });
  }
  change.setControl({
    excerptEndId: Math.min(control.excerptEndId, firstId),
    refusedAttachmentIds: [],
    withheldItemIds: control.withheldItemIds.filter((id) => id < firstId),
  });
}

/**
 * Nothing would bring back what the app posted, a message that was never sent, or the word of a call that stands.
 * A subagent's work goes with its call.
 */
function isReplaceable({ posted, child, state, content }: Item): boolean {
  const isStanding = content.case === "notice" && content.value.kind === NoticeKind.CALL_STANDS;
  return !posted && !child && state !== ItemState.WITHDRAWN && !isStanding;
}
