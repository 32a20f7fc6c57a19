import type { Change } from "./change.js";
import { phaseOf, type SessionState } from "./state.js";

// A session at rest has at most one chore ahead of it, and its phase says which. `compactTime` holds when.

/** Merging the log's deltas, deleting a session that never got a message, or freeing a deleted one's id. */
type Chore = "compact" | "erase" | "forget";

const chores = { absent: undefined, empty: "erase", live: "compact", deleted: "forget" } as const;

/** How long a session lasts that has no message yet. */
const emptySessionMs = 24 * 60 * 60_000;

/** The chore whose time has come, if any. */
export function choreOf(state: SessionState, now: number): Chore | undefined {
  const { compactTime } = state.control;
  return compactTime > 0 && compactTime <= now ? chores[phaseOf(state)] : undefined;
}

export function scheduleChore(change: Change, afterMs: number): void {
  change.setControl({ compactTime: change.now + afterMs });
}

/** For a change that may come before a session's first message, which may then never come. */
export function eraseLaterIfEmpty(change: Change): void {
  if (phaseOf(change.state) !== "live") scheduleChore(change, emptySessionMs);
}

export function cancelChore(change: Change): void {
  change.setControl({ compactTime: 0 });
}
