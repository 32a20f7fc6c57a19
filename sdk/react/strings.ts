import type { ToolCallStatus } from "../client/state.js";

/** Every word that the overlay shows or speaks. "{}" stands for a name. */
export const strings = {
  title: "Assistant",
  open: "Open {}",
  close: "Close",
  reset: "New conversation",
  conversation: "Conversation",
  loadOlder: "Show earlier messages",
  working: "Working",
  reconnecting: "Reconnecting…",

  message: "Message",
  placeholder: "Ask anything",
  send: "Send",
  stop: "Stop",
  notSent: "Not sent: {}",
  retry: "Retry",
  discard: "Discard",
  itemStatus: { queued: "Queued", withdrawn: "Not sent", interrupted: "Stopped" } as Partial<Record<string, string>>,

  thinking: "Thinking…",
  reasoning: "Reasoning",
  action: "You chose {}",
  errorId: "Reference: {}",
  unknownWidget: "This page cannot show {}.",
  brokenWidget: "{} could not be shown.",

  approve: "Approve",
  deny: "Deny",
  dismiss: "Dismiss",
  input: "Input",
  result: "Result",
  reason: "Reason",
  unknownTool: "The assistant tried {}, which is not available here",
  unanswerable: "{} cannot be answered here",
  callStatus: {
    preparing: "Preparing {}…",
    "awaiting-approval": "{} needs your approval",
    requested: "Waiting for {}…",
    executing: "Running {}…",
    succeeded: "{} succeeded",
    failed: "{} failed",
    denied: "You declined {}",
    cancelled: "{} was cancelled",
    "timed-out": "{} timed out",
    "outcome-unknown": "{} may or may not have finished",
  } satisfies Record<ToolCallStatus, string>,
};

/** Puts a name in a sentence. */
export function fill(sentence: string, name: string): string {
  return sentence.split("{}").join(name);
}
