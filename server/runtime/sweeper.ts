import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { EntrySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Change } from "../engine/change.js";
import { takeOverRelay } from "../engine/children.js";
import { cancelChore, choreOf, scheduleChore } from "../engine/chores.js";
import { compactEntries } from "../engine/compact.js";
import { settleOverdue } from "../engine/deadlines.js";
import { erase } from "../engine/erase.js";
import type { SessionState } from "../engine/state.js";
import { paced } from "../pace.js";
import type { StoredEntry } from "../store/store.js";
import type { Services } from "./job.js";
import type { Decide } from "./journal.js";
import { type Repeating, repeat } from "./repeat.js";

interface SweeperOptions extends Pick<Services, "clock" | "store" | "report"> {
  /** Gives the session as the decision leaves it, or undefined if that failed. */
  update(id: string, decide: Decide): Promise<SessionState | undefined>;
  /** Renews the leases of the session's jobs that are alive on this server. */
  renewAlive(change: Change): void;
  isClosing(): boolean;
}

const wakesAtOnce = 200;
/** Each may have a slice of its log in memory. */
const choresAtOnce = 16;

/**
 * Each second, settles what any server has left overdue, such as a lease or a reminder. The chores that this finds are
 * slow on purpose and never urgent, so they have a loop of their own.
 */
export function startSweeping(options: SweeperOptions): Omit<Repeating, "timer"> {
  const { clock, store, report, update, renewAlive, isClosing } = options;
  /** The sessions whose chore is due, oldest first. The store lists them as overdue until it is done. */
  const withChores = new Set<string>();

  function wake(change: Change): void {
    // After a long pause, work that is still alive here is not given up for dead.
    renewAlive(change);
    settleOverdue(change);
    takeOverRelay(change);
  }

  async function wakeAll(): Promise<void> {
    for (let more = true; more && !isClosing(); ) {
      const overdue = await store.overdue(clock.now(), withChores.size + wakesAtOnce);
      const ids = overdue.filter((id) => !withChores.has(id)).slice(0, wakesAtOnce);
      const woken = await Promise.all(ids.map((id) => update(id, wake)));
      for (const state of woken) if (state && choreOf(state, clock.now())) withChores.add(state.id);
      // A session that failed would be listed again at once.
      more = ids.length === wakesAtOnce && woken.every(Boolean);
    }
  }

  async function doChore(change: Change): Promise<void> {
    // The sweep has passed this session over while it waited.
    wake(change);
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

  async function doChores(): Promise<void> {
    const left = [...withChores];
    while (left.length > 0 && !isClosing()) {
      const ids = left.splice(0, choresAtOnce);
      await Promise.all(ids.map((id) => update(id, doChore)));
      for (const id of ids) withChores.delete(id);
    }
  }

  const loops = [wakeAll, doChores].map((task) => repeat(clock, task, (error) => report("The sweep failed", error)));
  for (const { timer } of loops) timer.unref();
  return {
    async run() {
      for (const loop of loops) await loop.run();
    },
    async stop() {
      await Promise.all(loops.map((loop) => loop.stop()));
    },
  };
}

function compacted(stored: StoredEntry[]): StoredEntry[] {
  const entries = compactEntries(stored.map(({ bytes }) => fromBinary(EntrySchema, bytes)));
  return stored.flatMap(({ cursor }, index) => {
    const entry = entries[index];
    return entry ? [{ cursor, bytes: toBinary(EntrySchema, entry) }] : [];
  });
}
