import type { Change } from "./change.js";
import { phaseOf, type SessionState } from "./state.js";

// A session at rest has at most one chore ahead of it, and its phase says which. `compactTime` holds when.

/** Merging the log's deltas, deleting a session that never got a message, or freeing a deleted one's id. */
type Chore = "compact" | "erase" | "forget";

const chores = { absent: undefined, empty: "erase", live: "compact", deleted: "forget" } as const;

/** The chore whose time has come, if any. */
export function choreOf(state: SessionState, now: number): Chore | undefined {
  const { compactTime } = state.control;
  return compactTime > 0 && compactTime <= now ? chores[phaseOf(state)] : undefined;
}

export function scheduleChore(change: Change, afterMs: number): void {
  change.setControl({ compactTime: change.now + afterMs });
}

export function cancelChore(change: Change): void {
  change.setControl({ compactTime: 0 });
}
