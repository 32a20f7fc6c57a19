import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { NoticeKind } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { checkInTime, type OpenCall, openCalls, refusal, settle, updateCall } from "./calls.js";
import type { Change } from "./change.js";
import { post } from "./post.js";
import { isActive } from "./run.js";
import { detailsOf, type SessionState } from "./state.js";

// Work that outlasts a turn. A started backend call can be two things, each with or without the other:
// - deferred: it holds no lease, and waits in the store for someone to settle it;
// - in the background: the run does not wait for it. The model reads a receipt, and later a notice of its end.

const endings: Partial<Record<ToolCallState, string>> = {
  [ToolCallState.SUCCEEDED]: "finished",
  [ToolCallState.CANCELLED]: "was cancelled",
};

/** Whether this is a background call, or something that one has made. The run neither waits for it nor ends it. */
export function isApart(state: SessionState, itemId: number): boolean {
  const ownerId = detailsOf(state, itemId)?.ownerItemId;
  return state.items.some((item) => (item.id === itemId || item.id === ownerId) && callOf(item)?.background);
}

export function backgroundCalls(state: SessionState): OpenCall[] {
  return openCalls(state).filter(({ call }) => call.background);
}

export function hasRoomInBackground(state: SessionState): boolean {
  return backgroundCalls(state).length < limits.backgroundCalls;
}

/** Whether something in the session has yet to happen by itself, which may begin a run. */
export function hasWorkAhead(state: SessionState): boolean {
  return state.scheduledPosts.length > 0 || openCalls(state).some(({ call }) => call.background || call.deferred);
}

/** `receipt` is what the model reads in place of the usual words. */
export function moveToBackground(change: Change, id: number, receipt = ""): void {
  change.setDetails(id, { receipt });
  updateCall(change, id, { background: true });
}

/** Frees a started call of its server. If nobody settles it by `until`, its outcome is unknown. */
export function defer(change: Change, id: number, until: number): void {
  change.release(id);
  updateCall(change, id, { deferred: true, expireTime: timestampFromMs(until) });
}

/** Leaves a started call for the clock to settle. */
export function deferToClock(change: Change, id: number, dueTime: number): void {
  change.release(id);
  updateCall(change, id, { deferred: true, dueTime: timestampFromMs(dueTime) });
}

export function isDue({ dueTime }: ToolCall, now: number): boolean {
  return dueTime !== undefined && timestampMs(dueTime) <= now;
}

/** Refuses the backend's word on a call that is not its to finish. One that has yet to be deferred is. */
export function checkReportable(change: Change, { call }: OpenCall): void {
  if (call.mode !== ToolMode.BACKEND || call.runByProvider) throw refusal(call, "is not a backend call");
  if (call.state !== ToolCallState.EXECUTING) throw refusal(call, "has not started");
  checkInTime(change, call);
}

export function cancel(change: Change, { id, call }: OpenCall, by = "The user"): void {
  if (!call.background && !call.deferred) throw refusal(call, "is neither in the background nor deferred");
  const reason = call.dueTime ? `${by} cancelled it.` : `${by} cancelled it. What it had done by then was not undone.`;
  silence(change, id);
  settle(change, id, { state: ToolCallState.CANCELLED, reason });
}

/** The call goes on, and its end is stored, but wakes nobody. */
export function silence(change: Change, id: number): void {
  change.setDetails(id, { wakesNobody: true });
}

/** What Stop does to the background. A reminder from an earlier turn is no work in progress, and is left alone. */
export function silenceAll(change: Change): void {
  for (const { id, call } of backgroundCalls(change.state)) {
    if (!call.dueTime || change.item(id).turnId === change.state.run?.turnId) silence(change, id);
  }
}

/** A person has answered or decided something, which ends a row of runs that nobody asked for. */
export function resetUnpromptedRuns(change: Change): void {
  change.setControl({ unpromptedRuns: 0 });
}

/** Tells the user and the model that a background call has just been settled. */
export function deliverEnd(change: Change, itemId: number): void {
  const call = callOf(change.item(itemId)) as ToolCall;
  const { callId, name, title, state, reason, awaitsAnswer } = call;
  const { result = call.result, wakesNobody } = detailsOf(change.state, itemId) ?? {};
  const reminder = call.dueTime && state === ToolCallState.SUCCEEDED ? reminderTextOf(call) : "";
  const endedCall = { itemId, callId, name, title, state, reason, awaitsAnswer, reminder };
  const text = reminder ? `Reminder: ${reminder}` : `${title || name} ${endings[state] ?? "did not finish"}.`;
  const { unpromptedRuns } = change.state.control;
  const wakes = !wakesNobody && (isActive(change.state) || unpromptedRuns < limits.unpromptedRuns);
  const notice = { kind: NoticeKind.CALL_ENDED, text, endedCall };
  post(change, [{ case: "notice", value: notice }], "", wakes, unpromptedRuns + 1);
  change.setDetails(change.state.control.lastItemId, { result });
}

export function reminderTextOf({ inputJson }: ToolCall): string {
  return JSON.parse(inputJson).text;
}
