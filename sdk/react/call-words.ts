import type { NoticeItem, ToolCallItem } from "../client/state.js";
import { wordsFromName } from "../contract/words.js";
import { fill, type Strings } from "./strings.js";

/** A tool that has no title gets words made from its name. A name that is no tool's stays as the model wrote it. */
export function withTitle(item: ToolCallItem): ToolCallItem {
  return item.mode && item.title === item.name ? { ...item, title: wordsFromName(item.name) } : item;
}

/** Where a call stands. "{}" is the place for what it does. */
export function sentenceOf(item: ToolCallItem, strings: Strings): string {
  const { mode, status, cancelCause, invalid, stateCall } = item;
  const own = waitSentenceOf(item, strings);
  if (own) return own;
  if (stateCall && status === "succeeded") return strings.stateCall[stateCall.undone ? "undone" : stateCall.scope];
  if (stateCall && ["preparing", "requested", "executing"].includes(status)) return strings.stateCall.editing;
  if (status === "cancelled" && cancelCause) return strings.notRun[cancelCause];
  if (!mode && status !== "preparing") return strings.unknownTool;
  if (mode === "human" && status === "requested") return strings.unanswerable;
  if (mode === "human" && status === "succeeded") return strings.answered;
  return strings.callStatus[invalid && status === "failed" ? "cancelled" : status];
}

type Wait = Pick<ToolCallItem, "status" | "outlasts" | "dueTime" | "awaitsAnswer">;

/** For a call that waits or has waited: for the user's answer, for the clock, or apart from its turn. */
function waitSentenceOf(
  { status, outlasts, dueTime, awaitsAnswer }: Wait,
  { background }: Strings,
): string | undefined {
  if (awaitsAnswer) return status === "executing" ? background.asking : background.cutOff;
  if (outlasts && status === "cancelled") return background.cancelled;
  return dueTime ? background.reminder : undefined;
}

/** It has started, but nothing is at work on it. */
export function isWaiting({ status, dueTime, awaitsAnswer }: Wait): boolean {
  return status === "executing" && Boolean(dueTime || awaitsAnswer);
}

/** The words of the notice that a background call has ended. */
export function endedSentenceOf(call: NonNullable<NoticeItem["endedCall"]>, strings: Strings): string {
  if (call.reminder) return fill(strings.background.reminder, call.reminder);
  return fill(waitSentenceOf({ ...call, outlasts: true }, strings) ?? strings.callStatus[call.status], call.title);
}

/** Why it ended so. A call's `reason` is worded for the model, so only what the app wrote for the user is shown. */
export function noteOn(item: ToolCallItem, { callNote, background, errorId }: Strings): string | undefined {
  if (item.awaitsAnswer) return undefined;
  if (item.outlasts && item.status === "cancelled") return item.dueTime ? undefined : background.notUndone;
  switch (item.status) {
    case "failed":
      if ((item.invalid || item.stateCall) && !item.userMessage) return item.mode && callNote.invalid;
      return [item.userMessage, item.errorId && fill(errorId, item.errorId)].join(" ").trim();
    case "denied":
      if (item.decidedBy === "backend") return callNote.deniedByApp;
      return item.denialReason ? fill(callNote.deniedWith, item.denialReason) : callNote.denied;
    case "cancelled":
      return item.cancelCause ? undefined : callNote.cancelled;
    case "timed-out":
    case "outcome-unknown":
      return callNote[item.status];
    default:
      if (item.decidedBy === "grant") return callNote.granted;
      return item.proposedInput && item.decidedBy === "user" ? callNote.edited : undefined;
  }
}
