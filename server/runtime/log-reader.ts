import { fromBinary } from "@bufbuild/protobuf";
import { type Entry, EntrySchema, type StoredItem, StoredItemSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { Budget } from "../budget.js";
import type { SessionState } from "../engine/state.js";
import type { Store } from "../store/store.js";
import { waitForTurn } from "../turns.js";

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

/** Reads a session's past, a bounded piece at a time. Nothing that is later than the given state is read. */
export interface LogReader {
  /** The newest finished items of a range. */
  page(state: SessionState, range: Range): Promise<Page>;
  /** All of the finished items from this id on and before `end`, with the newest page first. */
  pages(state: SessionState, from: number, end?: number): AsyncGenerator<StoredItem[]>;
  /** Undefined if they are too many bytes, or no longer stored as they were written. */
  entriesAfter(state: SessionState, cursor: number): Promise<Entry[] | undefined>;
}

export function createLogReader(store: Store): LogReader {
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

  async function page(state: SessionState, { from = 0, before = Infinity, limit = pageItems }: Range): Promise<Page> {
    const range = {
      from,
      before: Math.min(before, state.control.lastItemId + 1),
      limit: limit + 1,
      maxBytes: pageBytes,
    };
    const rows = await fairly(state, () => store.finishedItems(state.id, range), totalOf);
    const items = rows.slice(-limit).map((bytes) => fromBinary(StoredItemSchema, bytes));
    const isFull = rows.length > limit || totalOf(rows) >= pageBytes;
    return { items, hasOlder: isFull && (items[0]?.item?.id ?? 0) > Math.max(from, 1) };
  }

  return {
    page,
    async *pages(state, from, end = Infinity) {
      for (let before: number | undefined = end; before; ) {
        const { items, hasOlder }: Page = await page(state, { from, before });
        before = hasOlder ? items[0]?.item?.id : undefined;
        yield items;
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

function totalOf(rows: readonly Uint8Array[]): number {
  return rows.reduce((sum, { length }) => sum + length, 0);
}
