import { create } from "@bufbuild/protobuf";
import { ControlSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { hasWorkAhead } from "./background.js";
import type { Change } from "./change.js";
import { scheduleRelay } from "./children.js";
import { type SessionState, stateFromHead } from "./state.js";
import { giveUpModelRequest } from "./usage.js";

/** How long a deleted session's id stays taken, so that a late repeat of its first message cannot bring it back. */
const tombstoneMs = 24 * 60 * 60_000;

/**
 * The time from which retention counts, if it applies. Work in progress is never old, nor is a reminder that has yet to
 * come due. A subagent's session goes with its parent.
 */
export function idleSinceOf(state: SessionState): number | undefined {
  const { leases, activeTime } = state.control;
  const canGrowOld = leases.length === 0 && !hasWorkAhead(state) && !state.identity?.parent;
  return (canGrowOld && activeTime) || undefined;
}

export function erase(change: Change): void {
  giveUpModelRequest(change);
  if (change.state.control.hasChildren) scheduleRelay(change);
  change.erases = true;
}

/** What is left of a deleted session: its id, when to forget that too, and whether its children have yet to go. */
export function tombstoneOf({ id, cursor, control }: SessionState, now: number): SessionState {
  const { hasChildren } = control;
  const left = { compactTime: now + tombstoneMs, hasChildren, relayTime: hasChildren ? control.relayTime : 0 };
  return { ...stateFromHead(id, cursor), control: create(ControlSchema, left) };
}
