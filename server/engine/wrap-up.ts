import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { Change } from "./change.js";
import { leaseOf, wrapUpLeaseId } from "./state.js";
import { giveUpModelRequest } from "./usage.js";

// After a run, a helper model writes the title and the follow-ups. Nothing waits for that work, and it is never repeated.

export function beginWrapUp(change: Change): void {
  if (change.state.run?.state === RunState.COMPLETED) change.startLease(wrapUpLeaseId);
}

/** It is done, its server is gone, or the next step needs the session. */
export function endWrapUp(change: Change): void {
  if (!leaseOf(change.state, wrapUpLeaseId)) return;
  giveUpModelRequest(change);
  change.release(wrapUpLeaseId);
}
