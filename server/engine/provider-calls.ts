import { create } from "@bufbuild/protobuf";
import { type ProviderResult, ProviderResultSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState, ToolMode, ToolResultSchema } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { abandon, openCalls, settle, start, updateCall } from "./calls.js";
import type { Change } from "./change.js";
import { detailsOf } from "./state.js";

// Calls that the model's provider runs. They hold no lease, and nothing waits for them: a result comes in the model's
// stream, in the call's own step or a later one of the same run.

export interface ProviderOutcome {
  providerCallId: string;
  /** What goes back to the provider. Absent if it is too large to keep. */
  exact?: Pick<ProviderResult, "valueJson" | "providerMetadataJson">;
  /** What people and other models read. */
  readable: { case: "json" | "text"; value: string };
  isError: boolean;
  isShown: boolean;
  /** Set if a guard has blocked the result. */
  whyBlocked?: string;
}

export function startProviderCall(change: Change, id: number, providerCallId: string, inputJson: string): void {
  change.setDetails(id, { providerCallId });
  updateCall(change, id, { inputJson, runByProvider: true, mode: ToolMode.BACKEND }, ItemState.COMPLETE);
  start(change, id);
}

export function settleProviderCall(change: Change, outcome: ProviderOutcome): void {
  const { providerCallId, exact, readable, isError, isShown, whyBlocked } = outcome;
  const id = openProviderCalls(change).find((each) => detailsOf(change.state, each)?.providerCallId === providerCallId);
  if (!id) return;
  if (whyBlocked) {
    settle(change, id, { state: ToolCallState.FAILED, reason: whyBlocked });
    return;
  }
  const result = create(ToolResultSchema, { value: readable });
  const stepId = change.state.control.lastStepId;
  const providerResult = exact && create(ProviderResultSchema, { ...exact, isError, stepId });
  change.setDetails(id, { providerResult, result: isShown && !isError ? undefined : result });
  if (isError) settle(change, id, { state: ToolCallState.FAILED, reason: "The model's provider could not run it." });
  else settle(change, id, { state: ToolCallState.SUCCEEDED, result: isShown ? result : undefined });
}

/** For a run that is ending, after which no result can come. */
export function abandonProviderCalls(change: Change): void {
  for (const id of openProviderCalls(change)) {
    abandon(change, id, ToolCallState.CANCELLED, "The model's provider gave no result.");
  }
}

function openProviderCalls({ state }: Change): number[] {
  return openCalls(state).flatMap(({ id, call }) => (call.runByProvider ? id : []));
}
