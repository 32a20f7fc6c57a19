import { create } from "@bufbuild/protobuf";
import { ToolCallState, ToolResultSchema } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { asReason } from "../../sdk/contract/text-size.js";
import type { Settlement } from "../engine/calls.js";
import type { ProviderOutcome } from "../engine/provider-calls.js";
import { ifBlocked, type Screen } from "./guards.js";

// How the guards apply to what cannot simply be refused: the run must go on without the part that is blocked.

const blockedReason = "Its reason was blocked.";

export async function screenSettlement(screen: Screen, name: string, settlement: Settlement): Promise<Settlement> {
  const { state, result, reason = "" } = settlement;
  if (!result?.value.case) {
    const screened = await screenReason(screen, name, reason);
    return { ...settlement, reason: screened, ...(screened === blockedReason && { reasonIsForUser: false }) };
  }
  const { case: form, value: text } = result.value;
  return screen({ kind: "tool-result", name, text, isJson: form === "json" }).then(
    (value) => ({ state, result: create(ToolResultSchema, { value: { case: form, value } }) }),
    ifBlocked((why) => ({
      state: ToolCallState.FAILED,
      reason: asReason(`The tool ran, but its result was blocked: ${why}`),
    })),
  );
}

/** The model has read this already, within its step. What the guards change is what is stored, shown and sent later. */
export async function screenProviderOutcome(
  screen: Screen,
  name: string,
  outcome: ProviderOutcome,
): Promise<ProviderOutcome> {
  const given = { state: ToolCallState.SUCCEEDED, result: create(ToolResultSchema, { value: outcome.readable }) };
  const { result, reason } = await screenSettlement(screen, name, given);
  const value = result?.value.value ?? "";
  if (value === outcome.readable.value) return outcome;
  return { ...outcome, exact: undefined, readable: { ...outcome.readable, value }, whyBlocked: reason };
}

export function screenReason(screen: Screen, name: string, text: string): Promise<string> {
  return screen({ kind: "tool-result", name, text }).catch(ifBlocked(() => blockedReason));
}
