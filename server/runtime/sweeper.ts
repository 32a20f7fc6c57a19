import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { EntrySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Clock } from "../clock.js";
import type { Change } from "../engine/change.js";
import { takeOverRelay } from "../engine/children.js";
import { cancelChore, choreOf, scheduleChore } from "../engine/chores.js";
import { compactEntries } from "../engine/compact.js";
import { settleOverdue } from "../engine/deadlines.js";
import { erase } from "../engine/erase.js";
import { paced } from "../pace.js";
import type { Store, StoredEntry } from "../store/store.js";
import type { Decide } from "./journal.js";

interface SweeperOptions {
  clock: Clock;
  store: Store;
  /** Says whether it worked. */
  update(id: string, decide: Decide): Promise<boolean>;
  /** Renews the leases of the session's jobs that are alive on this server. */
  renewAlive(change: Change): void;
  isClosing(): boolean;
}

const batch = 200;
/** Each may have a slice of its log in memory. */
const sessionsAtOnce = 16;

/** Gives the function that settles what any server has left overdue, and compacts logs. */
export function createSweeper(options: SweeperOptions): () => Promise<void> {
  const { clock, store, update, renewAlive, isClosing } = options;

  async function wake(change: Change): Promise<void> {
    // After a long pause, work that is still alive here is not given up for dead.
    renewAlive(change);
    settleOverdue(change);
    takeOverRelay(change);
    const { id } = change.state;
    const chore = choreOf(change.state, change.now);
    if (chore === "forget" && !change.erases) await store.forget(id);
    // A session with no items yet is kept for its scheduled posts.
    if (chore === "erase") (change.state.scheduledPosts.length > 0 ? cancelChore : erase)(change);
    if (chore !== "compact") return;
    const oldest = await store.uncompactedEntries(id);
    const through = oldest.at(-1)?.cursor ?? change.state.cursor;
    change.compacted = { through, entries: await paced(() => compacted(oldest)) };
    if (through < change.state.cursor) scheduleChore(change, 0);
    else cancelChore(change);
  }

  return async () => {
    for (let more = true; more; ) {
      const ids = await store.overdue(clock.now(), batch);
      more = ids.length === batch;
      while (ids.length > 0) {
        if (isClosing()) return;
        const worked = await Promise.all(ids.splice(0, sessionsAtOnce).map((id) => update(id, wake)));
        more &&= worked.every(Boolean);
      }
    }
  };
}

function compacted(stored: StoredEntry[]): StoredEntry[] {
  const entries = compactEntries(stored.map(({ bytes }) => fromBinary(EntrySchema, bytes)));
  return stored.flatMap(({ cursor }, index) => {
    const entry = entries[index];
    return entry ? [{ cursor, bytes: toBinary(EntrySchema, entry) }] : [];
  });
}
