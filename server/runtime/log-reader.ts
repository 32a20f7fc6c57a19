import { fromBinary } from "@bufbuild/protobuf";
import { type Entry, EntrySchema, type StoredItem } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { Budget } from "../budget.js";
import type { SessionState } from "../engine/state.js";
import type { Store } from "../store/store.js";
import { waitForTurn } from "../turns.js";
import { type RecentItems, type Row, rowFromBytes } from "./recent-items.js";

/** A page ends with the item that takes it past this. */
export const pageBytes = 1024 * 1024;
/** Further behind than this, a reader starts again from the head. */
export const catchUpBytes = 1024 * 1024;
/** Work on more than this takes long enough for other users to notice, and so waits for its user's turn. */
export const heavyLength = 64 * 1024;

const pageItems = 1_000;

interface Range {
  /** The lowest id. */
  from?: number;
  /** One more than the highest id. */
  before?: number;
  limit?: number;
}

interface Page {
  /** Oldest first. */
  items: StoredItem[];
  /** Whether the range may hold older ones. */
  hasOlder: boolean;
}

interface Rows {
  rows: readonly Row[];
  hasOlder: boolean;
}

/** Reads a session's past, a bounded piece at a time. Nothing that is later than the given state is read. */
export interface LogReader {
  /** The newest finished items of a range. */
  page(state: SessionState, range: Range): Promise<Page>;
  /** All of the finished items from this id on and before `end`, with the newest page first. Readers share the items. */
  pages(state: SessionState, from: number, end?: number): AsyncGenerator<StoredItem[]>;
  /** Undefined if they are too many bytes, or no longer stored as they were written. */
  entriesAfter(state: SessionState, cursor: number): Promise<Entry[] | undefined>;
}

export function createLogReader(store: Store, recent: RecentItems): LogReader {
  const reads = new Budget(Infinity, 4 * pageBytes);

  /** The turn covers decoding, and sending what was read. */
  async function fairly<Found>(
    { identity }: SessionState,
    read: () => Promise<Found>,
    bytesOf: (found: Found) => number,
  ) {
    // A budget would count visitors at one address as one, but none of these waits for a network.
    const owner = { userId: identity?.userId ?? "", tenantId: identity?.tenantId };
    const hold = await reads.take(owner, pageBytes);
    try {
      const found = await read();
      if (bytesOf(found) > heavyLength) await waitForTurn(owner);
      return found;
    } finally {
      hold.release();
    }
  }

  async function readRows(
    state: SessionState,
    { from = 0, before = Infinity, limit = pageItems }: Range,
  ): Promise<Rows> {
    const range = {
      from,
      before: Math.min(before, state.control.lastItemId + 1),
      limit: limit + 1,
      maxBytes: pageBytes,
    };
    const found = await fairly(state, () => store.finishedItems(state.id, range), totalOf);
    const rows = found.slice(-limit).map(rowFromBytes);
    const isFull = found.length > limit || totalOf(found) >= pageBytes;
    return { rows, hasOlder: isFull && (rows[0]?.id ?? 0) > Math.max(from, 1) };
  }

  /** The newest page from this id on. If that is all of them, it is kept for the next reader. */
  async function latestRows(state: SessionState, from: number): Promise<Rows> {
    const kept = recent.find(state, from);
    if (kept) return { rows: await fairly(state, async () => kept, totalOf), hasOlder: false };
    const read = await readRows(state, { from });
    if (!read.hasOlder) recent.keep(state, from, read.rows);
    return read;
  }

  return {
    async page(state, range) {
      const { rows, hasOlder } = await readRows(state, range);
      return { items: itemsOf(rows), hasOlder };
    },
    async *pages(state, from, end = Infinity) {
      for (let before: number | undefined = end; before; ) {
        const read: Rows =
          before === Infinity ? await latestRows(state, from) : await readRows(state, { from, before });
        before = read.hasOlder ? read.rows[0]?.id : undefined;
        yield itemsOf(read.rows);
      }
    },
    async entriesAfter(state, cursor) {
      const stored = await fairly(
        state,
        () => store.entriesAfter(state.id, cursor, catchUpBytes),
        // A small entry takes longer to decode than its bytes suggest.
        (entries = []) => totalOf(entries.map(({ bytes }) => bytes)) + entries.length * 256,
      );
      return stored?.flatMap((entry) => (entry.cursor <= state.cursor ? fromBinary(EntrySchema, entry.bytes) : []));
    },
  };
}

function itemsOf(rows: readonly Row[]): StoredItem[] {
  return rows.map(({ stored }) => stored);
}

function totalOf(rows: readonly { length: number }[]): number {
  return rows.reduce((sum, { length }) => sum + length, 0);
}
