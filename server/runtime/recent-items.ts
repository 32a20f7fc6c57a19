import { fromBinary } from "@bufbuild/protobuf";
import { LRUCache } from "lru-cache";
import { type StoredItem, StoredItemSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { SessionState } from "../engine/state.js";
import type { Append } from "../store/store.js";

/** A finished item, and how many bytes it takes in the store. */
export interface Row {
  id: number;
  stored: StoredItem;
  length: number;
}

/** All of a session's finished items from an id on, at one place in its log. */
interface Kept {
  cursor: number;
  mark: number;
  from: number;
  rows: readonly Row[];
}

/**
 * Holds what recent steps have read, so that the next step reads none of it again. This server's commits keep it
 * current. After another server's commit, or a restore, the place in the log differs, and nothing is found.
 */
export interface RecentItems {
  find(state: SessionState, from: number): readonly Row[] | undefined;
  keep(state: SessionState, from: number, rows: readonly Row[]): void;
  follow(before: SessionState, after: SessionState, append: Append): void;
}

const keptBytes = 32 * 1024 * 1024;
/** About what a decoded item takes in memory beside its text. */
const rowBytes = 1024;

export function rowFromBytes(bytes: Uint8Array): Row {
  const stored = fromBinary(StoredItemSchema, bytes);
  return { id: stored.item?.id ?? 0, stored, length: bytes.length };
}

export function createRecentItems(): RecentItems {
  const sessions = new LRUCache<string, Kept>({
    maxSize: keptBytes,
    maxEntrySize: keptBytes / 16,
    sizeCalculation: ({ rows }) => rows.reduce((sum, { length }) => sum + length + rowBytes, rowBytes),
  });

  function keptAt({ id, cursor, mark }: SessionState): Kept | undefined {
    const kept = sessions.get(id);
    return kept?.cursor === cursor && kept.mark === mark ? kept : undefined;
  }

  function keep({ id, cursor, mark }: SessionState, from: number, rows: readonly Row[]): void {
    sessions.set(id, { cursor, mark, from, rows });
  }

  return {
    keep,
    find(state, from) {
      const kept = keptAt(state);
      return kept && kept.from <= from ? kept.rows.filter(({ id }) => id >= from) : undefined;
    },
    follow(before, after, append) {
      const kept = keptAt(before);
      if (!kept || append.erases) sessions.delete(before.id);
      else if (append.checkpoint) keep(after, kept.from, rowsAfter(kept, append));
      else kept.cursor = after.cursor;
    },
  };
}

function rowsAfter({ from, rows }: Kept, { checkpoint, removedItemIds = [] }: Append): readonly Row[] {
  const finished = checkpoint?.finishedItems.filter(({ id }) => id >= from) ?? [];
  if (finished.length + removedItemIds.length === 0) return rows;
  const byId = new Map(rows.map((row) => [row.id, row]));
  for (const { id, bytes } of finished) byId.set(id, rowFromBytes(bytes));
  for (const id of removedItemIds) byId.delete(id);
  return [...byId.values()].sort((one, other) => one.id - other.id);
}
