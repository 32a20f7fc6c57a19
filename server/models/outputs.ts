import { type ToolCall, ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { Widget } from "../../gen/ts/sidecall/v1/widget_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { type Cuts, excerptOf } from "./cuts.js";
import { editNoteOf } from "./edits.js";
import { type HistoryItem, resultTextOf } from "./history.js";
import type { ResultPart } from "./language-model.js";

// The words in which the model reads how a call ended.

type Outcome = Pick<ToolCall, "state" | "reason"> & Partial<Pick<ToolCall, "background" | "awaitsAnswer">>;

/** What the model reads before the reason. Most providers pass on no error flag, so the words must say it. */
const outcomes: Partial<Record<ToolCallState, string>> = {
  // Only a call that another model's provider was running.
  [ToolCallState.EXECUTING]: "It gave no result.",
  [ToolCallState.FAILED]: "Failed.",
  [ToolCallState.DENIED]: "Denied, so it was not done.",
  [ToolCallState.CANCELLED]: "Cancelled.",
  [ToolCallState.TIMED_OUT]: "Timed out, so it was not done.",
  [ToolCallState.OUTCOME_UNKNOWN]: "Outcome unknown: it may or may not have taken effect. Check before repeating it.",
};

const cutOffAsking =
  "Cut off while it waited for the user's answer, which it never got. Anything that it did before it asked still stands.";

export function outputOf(outcome: Outcome, each: HistoryItem, cuts: Cuts): ResultPart["output"] {
  const { type, value } = endingOf(outcome, each, cuts);
  const call = callOf(each.item);
  return { type, value: call ? editNoteOf(call) + value : value };
}

function endingOf(outcome: Outcome, each: HistoryItem, cuts: Cuts): ResultPart["output"] {
  const withheld =
    cuts.withheldItemIds.includes(each.item.id) &&
    "What it said is left out, because the model's provider refused that.";
  // The same whatever has become of the call since, because a prompt only grows at its end.
  if (outcome.background) return success(receiptOf(each));
  if (outcome.state !== ToolCallState.SUCCEEDED) return failure({ ...outcome, reason: withheld || outcome.reason });
  if (withheld) return success(`Done. ${withheld}`);
  const text = resultTextOf(each);
  return success(text.trim() ? excerptOf(text, { item: each.item.id }, cuts) : "Done. It returned nothing.");
}

export function receiptOf({ item, details }: HistoryItem): string {
  return (
    details?.receipt ||
    `Started in the background, as call ${item.id}. It has not finished. The app will tell you when it does, so do not wait for it or call it again.`
  );
}

function success(value: string): ResultPart["output"] {
  return { type: "text", value };
}

function failure({ state, reason, awaitsAnswer }: Outcome): ResultPart["output"] {
  return { type: "error-text", value: `${awaitsAnswer ? cutOffAsking : outcomes[state]} ${reason}`.trim() };
}

export function widgetOutputOf({ errorMessage }: Widget): ResultPart["output"] {
  return errorMessage
    ? failure({ state: ToolCallState.FAILED, reason: errorMessage })
    : success("The user can now see it.");
}
