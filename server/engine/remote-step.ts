import { create } from "@bufbuild/protobuf";
import { CallPolicySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { abandon, openCalls, start, updateCall, waiting } from "./calls.js";
import type { Change } from "./change.js";
import type { SessionState } from "./state.js";
import { giveUpModelRequest } from "./usage.js";

// A step that a remote agent takes. The agent runs its own tools within it, so it is never discarded or repeated.

/** Must be committed before the request leaves. The calls that a person has approved start with it. */
export function sendStep(change: Change): void {
  change.setControl({ sentStepId: change.state.control.lastStepId });
  for (const { id, call } of openCalls(change.state)) {
    if (call.runByProvider && call.state === ToolCallState.REQUESTED) start(change, id);
  }
}

export function wasStepSent({ control }: SessionState): boolean {
  return control.sentStepId > 0 && control.sentStepId === control.lastStepId;
}

/** Ends the step in progress, and keeps what it has shown. */
export function cutStep(change: Change): void {
  giveUpModelRequest(change);
  const { lastStepId } = change.state.control;
  for (const { id, call } of openCalls(change.state)) {
    if (call.runByProvider || change.item(id).stepId === lastStepId) {
      abandon(change, id, ToolCallState.CANCELLED, "The assistant's turn was cut short.");
    }
  }
  for (const { id, stepId, state } of change.state.items) {
    if (stepId === lastStepId && state === ItemState.STREAMING) change.end(id, ItemState.INTERRUPTED);
  }
}

/** The agent has held one of its own calls back, so that call has not started after all. */
export function awaitApproval(change: Change, id: number, expireAfterMs: number): void {
  change.setDetails(id, { attempts: 0, policy: create(CallPolicySchema, { expireAfterMs }) });
  updateCall(change, id, waiting(change, id, ToolMode.BACKEND, ToolCallState.AWAITING_APPROVAL));
}
