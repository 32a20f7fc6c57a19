import type { NewEvent } from "./events.js";
import type { GrantRow } from "./grants.js";
import type { Listing } from "./listings.js";
import { type SearchRow, searchWeight } from "./search.js";
import type { Tables } from "./tables.js";

/** One position in a log. The store never looks inside the bytes. */
export interface StoredEntry {
  cursor: number;
  bytes: Uint8Array;
}

/** One entry for one session, with all that is derived from it. It is written whole or not at all. */
export interface Append extends StoredEntry {
  sessionId: string;
  /** Absent for an entry that only extends streaming items: readers fold those onto the last head. */
  checkpoint?: {
    head: Uint8Array;
    wakeTime: number | undefined;
    activeTime: number | undefined;
    /** Each replaces any that is stored under its id. */
    finishedItems: { id: number; bytes: Uint8Array }[];
  };
  /** Present when the session's row in lists has changed. */
  listing?: Listing & { changeTime: number };
  /** Each replaces any that is stored for its item. */
  searchRows?: SearchRow[];
  /** Finished items that have left the timeline. */
  removedItemIds?: number[];
  /** Does nothing if the user has it already. */
  grant?: GrantRow;
  /** Uploads that a message now holds, and that so no longer expire. */
  sentAttachmentIds?: string[];
  /** The command that made the entry, and the highest item id that was in use before it. */
  request?: { id: string; lastItemId: number };
  /** A step's instructions and tools, kept once however many steps use them. */
  setup?: { hash: Uint8Array; bytes: Uint8Array };
  /** Replaces what `uncompactedEntries` gave, whose last cursor is `through`. */
  compacted?: { through: number; entries: StoredEntry[] };
  /** For the durable feed. */
  events?: NewEvent[];
  /** Leaves only this checkpoint's head to be read. `purge` then removes the rest. */
  erases?: boolean;
}

interface ItemRange {
  /** The lowest id. */
  from?: number;
  /** One more than the highest id. */
  before?: number;
  /** Keeps only the newest so many. */
  limit?: number;
  /** Keeps only the newest, up to and with the one that takes them past this. */
  maxBytes?: number;
}

/** About how many bytes it writes. */
export function sizeOfAppend({ bytes, checkpoint, setup, compacted, events = [], searchRows = [] }: Append): number {
  const rows = [...(checkpoint?.finishedItems ?? []), ...(compacted?.entries ?? []), ...events];
  const indexed = searchRows.reduce((sum, { terms }) => sum + terms.length * searchWeight, 0);
  return rows.reduce(
    (sum, row) => sum + row.bytes.length,
    indexed + bytes.length + (checkpoint?.head.length ?? 0) + (setup?.bytes.length ?? 0),
  );
}

/** Where sessions are kept. Any number of servers may share one. Lists come oldest first. */
export interface Store extends Tables {
  /**
   * Resolves once the store can be used, or rejects saying what to do. Nothing else need wait for it. If it rejects
   * with StoreFull, reading and deleting still work.
   */
  ready(): Promise<void>;
  /**
   * Writes the appends, one for each session, in one synced commit. Each is taken only if its `cursor` is the next
   * for its session, and the result says which were. If it rejects, none was, unless with StoreUnreachable.
   */
  commit(appends: Append[]): Promise<boolean[]>;
  /** The last checkpoint and the entries since, or undefined if there is no such session. */
  load(sessionId: string): Promise<{ head: StoredEntry; tail: StoredEntry[] } | undefined>;
  /**
   * Undefined if any of them has been compacted, if they are over `maxBytes`, or if the log does not reach `cursor`, as
   * after a restore.
   */
  entriesAfter(sessionId: string, cursor: number, maxBytes?: number): Promise<StoredEntry[] | undefined>;
  /** The oldest of them: a slice's worth of bytes, and at most `compactedRows`. */
  uncompactedEntries(sessionId: string): Promise<StoredEntry[]>;
  /** The whole log, compacted or not. */
  allEntries(sessionId: string): Promise<StoredEntry[]>;
  /** What was stored under this hash, if the session has used it. */
  findSetup(sessionId: string, hash: Uint8Array): Promise<Uint8Array | undefined>;
  finishedItems(sessionId: string, range: ItemRange): Promise<Uint8Array[]>;
  /** The `lastItemId` that was stored with this request, if it has been seen. */
  findRequest(sessionId: string, requestId: string): Promise<number | undefined>;
  /** Sessions whose wake time has come. */
  overdue(now: number, limit: number): Promise<string[]>;
  /** Sessions whose active time is no later than this. */
  inactive(since: number, limit: number): Promise<string[]>;
  /** The sessions that are in no list and not erased. Each has no items, and lasts for a day. */
  unlisted(): Promise<string[]>;
  /** Drops the head that an erased session left, once the rest is purged. */
  forget(sessionId: string): Promise<void>;
  /** Calls `listener` soon after another server has committed: with the sessions, or undefined if any may have changed. */
  watch(listener: (sessionIds: string[] | undefined) => void): void;
  close(): Promise<void>;
}

/** Enough for the deltas of most answers, which merge best when they are seen together. */
export const compactedRows = 1_000;

/** The store has no room, or cannot write. Nothing was stored. */
export class StoreFull extends Error {}

/** The store has been out of reach for too long. A commit that fails so may have landed, and must not be decided again. */
export class StoreUnreachable extends Error {}

export const fullAdvice = "Sessions can still be read and deleted. Delete some, or make room on the disk.";
