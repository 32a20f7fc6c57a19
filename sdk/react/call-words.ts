import type { ToolCallItem } from "../client/state.js";
import { fill, type Strings } from "./strings.js";

/** Where a call stands. "{}" is the place for what it does. */
export function sentenceOf({ mode, status, cancelCause, invalid }: ToolCallItem, strings: Strings): string {
  if (status === "cancelled" && cancelCause) return strings.notRun[cancelCause];
  if (!mode && status !== "preparing") return strings.unknownTool;
  if (mode === "human" && status === "requested") return strings.unanswerable;
  if (mode === "human" && status === "succeeded") return strings.answered;
  return strings.callStatus[invalid && status === "failed" ? "cancelled" : status];
}

/** Why it ended so. Most of the server's reasons are worded for the model, so only a tool's own is shown. */
export function noteOn(item: ToolCallItem, { callNote }: Strings): string | undefined {
  switch (item.status) {
    case "failed":
      return item.mode && (item.invalid ? callNote.invalid : item.reason);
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
