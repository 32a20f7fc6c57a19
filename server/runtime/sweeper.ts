import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { EntrySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Clock } from "../clock.js";
import type { Change } from "../engine/change.js";
import { cancelChore, choreOf } from "../engine/chores.js";
import { compactEntries } from "../engine/compact.js";
import { settleOverdue } from "../engine/deadlines.js";
import { erase } from "../engine/erase.js";
import type { Store, StoredEntry } from "../store/store.js";
import type { Decide } from "./journal.js";

interface SweeperOptions {
  clock: Clock;
  store: Store;
  retentionMs: number | undefined;
  /** Says whether it worked. */
  update(id: string, decide: Decide): Promise<boolean>;
  /** Renews the leases of the session's jobs that are alive on this server. */
  renewAlive(change: Change): void;
  isClosing(): boolean;
}

const batch = 200;
const tidyMs = 60_000;

/** Gives the function that settles what any server has left overdue, and compacts and deletes what is old. */
export function createSweeper(options: SweeperOptions): () => Promise<void> {
  const { clock, store, retentionMs, update, renewAlive, isClosing } = options;
  let tidiedAt = 0;

  async function wake(change: Change): Promise<void> {
    // After a long pause, work that is still alive here is not given up for dead.
    renewAlive(change);
    settleOverdue(change);
    const { id } = change.state;
    const chore = choreOf(change.state, change.now);
    if (chore === "forget") await store.forget(id);
    if (chore === "erase") erase(change);
    if (chore !== "compact") return;
    change.compacted = compacted(await store.uncompactedEntries(id));
    cancelChore(change);
  }

  async function updateAll(find: () => Promise<string[]>, decide: Decide): Promise<void> {
    for (let more = true; more && !isClosing(); ) {
      const ids = await find();
      const worked = await Promise.all(ids.map((id) => update(id, decide)));
      more = ids.length === batch && worked.every(Boolean);
    }
  }

  return async () => {
    await updateAll(() => store.overdue(clock.now(), batch), wake);
    if (clock.now() - tidiedAt >= tidyMs) {
      tidiedAt = clock.now();
      await store.removeExpired(tidiedAt);
    }
    if (retentionMs === undefined) return;
    const since = clock.now() - retentionMs;
    await updateAll(
      () => store.inactive(since, batch),
      (change) => {
        // It may have come back to life since it was listed.
        if (change.state.identity && change.state.control.activeTime <= since) erase(change);
      },
    );
  };
}

function compacted(stored: StoredEntry[]): StoredEntry[] {
  const entries = compactEntries(stored.map(({ bytes }) => fromBinary(EntrySchema, bytes)));
  return stored.flatMap(({ cursor }, index) => {
    const entry = entries[index];
    return entry ? [{ cursor, bytes: toBinary(EntrySchema, entry) }] : [];
  });
}
