import * as limits from "../contract/limits.js";
import { jsonOfData } from "../contract/only-data.js";
import { asReason, excess } from "../contract/text-size.js";
import { ChatError, messageOf } from "./errors.js";

/** How a call ended. `result` is any JSON value, or undefined. */
export type ToolOutcome =
  { result: unknown } | { error: string } | { denied: true; reason?: string } | { cancelled: true; reason?: string };

/** The fields of SubmitToolResult that carry an outcome. */
export interface OutcomeFields {
  outcome: { case: "json" | "errorMessage"; value: string } | { case: "denied" | "cancelled"; value: boolean };
  reason?: string;
}

/** Throws if the result is not JSON, or is too large. */
export function outcomeFields(outcome: ToolOutcome): OutcomeFields {
  if ("error" in outcome) return { outcome: { case: "errorMessage", value: asReason(outcome.error) } };
  if ("result" in outcome) {
    const value = jsonOfData("the result", outcome.result, limits.resultBytes, (...why) => new ChatError(...why));
    const problem = excess("the result", value, limits.resultBytes);
    if (problem) throw new ChatError("too-large", problem);
    return { outcome: { case: "json", value } };
  }
  return {
    outcome: { case: "denied" in outcome ? "denied" : "cancelled", value: true },
    reason: asReason(outcome.reason ?? ""),
  };
}

/** For a handler that has run, whose call must be settled whatever it gave. */
export function usableFields(outcome: ToolOutcome): OutcomeFields {
  try {
    return outcomeFields(outcome);
  } catch (error) {
    return unusableFields(error);
  }
}

/** The model must not take this for a tool that did nothing. */
export function unusableFields(error: unknown): OutcomeFields {
  return outcomeFields({ error: `The tool ran, but its result could not be used: ${messageOf(error)}` });
}
