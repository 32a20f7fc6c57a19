import { ToolCallState, ToolEffect, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { waitsForPage } from "../../sdk/timeline/calls.js";
import { checkRequested, type OpenCall, openCalls, refusal, start, updateCall, waiting } from "./calls.js";
import type { Change } from "./change.js";
import { detailsOf, leaseOf } from "./state.js";

// Which client may run a frontend call. A claim is made on request, or ahead of time to save the client a round trip.

/** Short, because a call that starts for a tab that has crashed has an unknown outcome. */
const reservationMs = 3_000;
/** How long a read-only call stays with a client that has not asked for it, and may have gone. */
const grantMs = 2_000;
const releasesKept = 8;

export function claim(change: Change, { id, call }: OpenCall, claimId: string): void {
  checkClaimable(change, { id, call }, claimId);
  if (leaseOf(change.state, id)?.token !== claimId) {
    checkRequested(change, call);
    start(change, id);
    hold(change, id, claimId);
  } else if (call.claimId) hold(change, id, claimId);
}

export function reserve(change: Change, { id, call }: OpenCall, claimId: string): void {
  checkClaimable(change, { id, call }, claimId);
  if (call.state === ToolCallState.REQUESTED) startUnder(change, id, claimId);
  else if (call.state === ToolCallState.PREPARING && !reservationOf(change, id)) {
    change.setDetails(id, { reservedClaimId: claimId, reservedUntil: change.now + reservationMs });
  }
}

/** Starts a call that a person has just approved, if it is one that their page runs. */
export function startApproved(change: Change, id: number, claimId: string): void {
  const open = openCalls(change.state).find((each) => each.id === id);
  if (open && waitsForPage(open.call) && !isReleased(change, id, claimId)) startUnder(change, id, claimId);
}

/** At the end of a step, starts the calls that a client has reserved, and grants the read-only ones. */
export function startAhead(change: Change): void {
  const { run, page } = change.state;
  const grantee = page?.manifest?.takesGrants && page.clientId === run?.clientId ? page.clientId : "";
  for (const { id, call } of openCalls(change.state).filter(({ call }) => waitsForPage(call))) {
    const reserved = reservationOf(change, id);
    if (reserved) startUnder(change, id, reserved);
    else if (grantee && call.effect === ToolEffect.READ_ONLY) startUnder(change, id, grantee, grantMs);
  }
}

/** The client promises that it has not run the handler, so this start does not count. */
export function releaseClaim(change: Change, { id, call }: OpenCall, claimId: string): void {
  if (isReleased(change, id, claimId)) return;
  const { releasedClaimIds = [], attempts = 0 } = detailsOf(change.state, id) ?? {};
  change.setDetails(id, { releasedClaimIds: [...releasedClaimIds, claimId].slice(-releasesKept) });
  if (call.mode !== ToolMode.FRONTEND || leaseOf(change.state, id)?.token !== claimId) return;
  change.setDetails(id, { attempts: attempts - 1 });
  change.release(id);
  updateCall(change, id, waiting(change, id, call.mode, ToolCallState.REQUESTED));
}

function startUnder(change: Change, id: number, claimId: string, maxMs?: number): void {
  start(change, id, claimId);
  hold(change, id, claimId, maxMs);
}

function hold(change: Change, id: number, claimId: string, maxMs = Infinity): void {
  const timeoutMs = detailsOf(change.state, id)?.policy?.timeoutMs ?? 0;
  change.setLease({ itemId: id, token: claimId, expireTime: change.now + Math.min(timeoutMs, maxMs) });
}

function reservationOf(change: Change, id: number): string | undefined {
  const { reservedClaimId = "", reservedUntil = 0 } = detailsOf(change.state, id) ?? {};
  return reservedUntil > change.now && !isReleased(change, id, reservedClaimId) ? reservedClaimId : undefined;
}

function isReleased(change: Change, id: number, claimId: string): boolean {
  return detailsOf(change.state, id)?.releasedClaimIds.includes(claimId) ?? false;
}

function checkClaimable(change: Change, { id, call }: OpenCall, claimId: string): void {
  if (call.mode !== ToolMode.FRONTEND) throw refusal(call, "is not a frontend call");
  if (isReleased(change, id, claimId)) throw refusal(call, "was released by this claim_id");
}
