import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Lease } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type ToolCall, ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { waitsForPage } from "../../sdk/timeline/calls.js";
import { isDue } from "./background.js";
import { abandon, hasExpired, lose, loseToClosing, openCalls, settle, unreported } from "./calls.js";
import { type Change, leaseMs } from "./change.js";
import { lapseHandoff } from "./handoff.js";
import { wasStepSent } from "./remote-step.js";
import { advance, discardStep, failRun, startStep } from "./run.js";
import { deliverDuePosts } from "./schedule.js";
import { isCallLease, isStepLease, leaseOf, type SessionState, stepLeaseId, wrapUpLeaseId } from "./state.js";
import { endWrapUp } from "./wrap-up.js";

/** A step that has gone down with this many servers may be what takes them down. */
const suspectAfter = 2;

/** When the session next needs attention with no command to prompt it, if ever. */
export function wakeTimeOf(state: SessionState): number | undefined {
  const times = [
    state.control.compactTime,
    ...state.scheduledPosts.map((each) => each.deliverTime),
    state.control.relayTime,
    state.control.handoff?.expireTime ?? 0,
    ...state.control.leases.map((lease) => lease.expireTime),
    ...openCalls(state)
      .flatMap(({ call }) => call.expireTime ?? call.dueTime ?? [])
      .map(timestampMs),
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

/** How often the step has gone down since it became a suspect, or undefined if it is none. */
export function suspicionOf({ lostAttempts }: Lease): number | undefined {
  return lostAttempts >= suspectAfter ? lostAttempts - suspectAfter : undefined;
}

/**
 * Makes the step the one suspect that is to blame if its server goes down now, and says whether it did. A lease that has
 * run out is left alone, since the next sweep would take it for a crash on trial.
 */
export function startTrial(change: Change): boolean {
  const lease = leaseOf(change.state, stepLeaseId) as Lease;
  if (lease.expireTime <= change.now) return false;
  change.setLease({ ...lease, onTrial: true });
  return true;
}

export function endTrial(change: Change): void {
  change.setLease({ ...(leaseOf(change.state, stepLeaseId) as Lease), onTrial: false });
}

/** Settles whatever has passed its deadline. */
export function settleOverdue(change: Change): void {
  lapseHandoff(change);
  if ((leaseOf(change.state, wrapUpLeaseId)?.expireTime ?? Infinity) <= change.now) endWrapUp(change);
  const leases = change.state.control.leases.filter((lease) => lease.expireTime <= change.now);
  const step = leases.find(isStepLease);
  if (step && wasStepSent(change.state)) {
    failRun(
      change,
      "The server was interrupted while the assistant was working. Some of that work may have been done.",
    );
  } else if (step?.onTrial && !step.handedOver) {
    failRun(change, "The server was interrupted too many times while answering.");
  } else if (step) {
    discardStep(change);
    startStep(change, step.lostAttempts + (step.handedOver ? 0 : 1));
  }
  settleOverdueCalls(change, leases.filter(isCallLease));
  deliverDuePosts(change);
}

function settleOverdueCalls(change: Change, lost: Lease[]): void {
  const overdue = () =>
    openCalls(change.state).filter(({ call }) => hasExpired(call, change.now) || isDue(call, change.now));
  if (lost.length + overdue().length === 0) return;
  for (const { itemId, handedOver } of lost) (handedOver ? loseToClosing : lose)(change, itemId);
  // Read again each time, since a tool that ends takes its questions with it.
  for (let [next] = overdue(); next; [next] = overdue()) {
    const { id, call } = next;
    if (call.dueTime) settle(change, id, { state: ToolCallState.SUCCEEDED });
    else abandon(change, id, ToolCallState.TIMED_OUT, whyLate(call));
  }
  advance(change);
}

function whyLate(call: ToolCall): string {
  if (call.deferred) return unreported;
  return waitsForPage(call) ? "No page took the call in time." : "The user did not answer in time.";
}
