import { timestampMs } from "@bufbuild/protobuf/wkt";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { waitsForPage } from "../../sdk/timeline/calls.js";
import { abandon, hasExpired, lose, openCalls } from "./calls.js";
import { type Change, leaseMs } from "./change.js";
import { advance, discardStep, failRun, startStep } from "./run.js";
import { type SessionState, stepLeaseId } from "./state.js";

/** A step that keeps taking its server down with it must not go round for ever. */
const maxLostSteps = 3;

/** When the session next needs attention with no command to prompt it, if ever. */
export function wakeTimeOf(state: SessionState): number | undefined {
  const times = [
    state.control.compactTime,
    ...state.control.leases.map((lease) => lease.expireTime),
    ...openCalls(state).map(({ call }) => (call.expireTime ? timestampMs(call.expireTime) : 0)),
  ].filter((time) => time > 0);
  return times.length > 0 ? Math.min(...times) : undefined;
}

/** Renews the leases of work that is still alive on this server. */
export function renewLeases(change: Change, isAlive: (token: string) => boolean): void {
  for (const lease of change.state.control.leases) {
    if (isAlive(lease.token)) change.setLease({ ...lease, expireTime: change.now + leaseMs });
  }
}

/** Ends a lease now, so that the next server to look takes its work over without waiting. */
export function handOver(change: Change, token: string): void {
  const lease = change.state.control.leases.find((each) => each.token === token);
  if (lease) change.setLease({ ...lease, expireTime: change.now, handedOver: true });
}

/** Settles whatever has passed its deadline. */
export function settleOverdue(change: Change): void {
  const leases = change.state.control.leases.filter((lease) => lease.expireTime <= change.now);
  const expired = () => openCalls(change.state).filter(({ call }) => hasExpired(call, change.now));
  const step = leases.find((lease) => lease.itemId === stepLeaseId);
  const lostAttempts = step ? step.lostAttempts + (step.handedOver ? 0 : 1) : 0;
  if (lostAttempts >= maxLostSteps) {
    failRun(change, "The server was interrupted too many times while answering.");
  } else if (step) {
    discardStep(change);
    startStep(change, lostAttempts);
  } else if (leases.length + expired().length > 0) {
    for (const { itemId } of leases) lose(change, itemId);
    // Read again, since a tool that is lost takes its questions with it.
    for (const { id, call } of expired()) {
      const forPage = waitsForPage(call);
      const reason = forPage ? "No page took the call in time." : "The user did not answer in time.";
      abandon(change, id, ToolCallState.TIMED_OUT, reason);
    }
    advance(change);
  }
}
