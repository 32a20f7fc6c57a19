import { resolve } from "node:path";
import { paced } from "../pace.js";
import { positionAt } from "./events.js";
import { listingColumns } from "./listings.js";
import type { LogRemoval } from "./removals.js";
import type { SearchDialect } from "./search.js";
import { Postponed, places, removeRows } from "./sql.js";
import { createChains, type EntryKey } from "./sqlite-entries.js";
import { openSqliteFile } from "./sqlite-file.js";
import { createRoom } from "./sqlite-room.js";
import { createRunner } from "./sqlite-runner.js";
import { type Append, fullAdvice, type Store, type StoredEntry, StoreFull } from "./store.js";
import { createTables } from "./tables.js";

interface SessionRow {
  key: number;
  cursor: number;
  lastEntry: EntryKey;
  compactedCursor: number;
}

/** SQLite cannot tell one connection of another's commit, so each looks this often. */
const watchMs = 100;

const search: SearchDialect = {
  sessionKey: (id) => `(SELECT key FROM sessions WHERE id = ${id})`,
  sessionId: (key) => `(SELECT id FROM sessions WHERE key = ${key})`,
  // A term has only letters and digits, so none can end its quotes.
  rowsWith: ({ text, isPrefix }) => [
    "search_index(?) CROSS JOIN search_rows ON key = search_index.rowid",
    `"${text}"${isPrefix ? "*" : ""}`,
  ],
  lock: "",
};

export function createSqliteStore(path: string): Store {
  const db = openSqliteFile(path);
  const room = createRoom(db, resolve(path));
  const runner = createRunner(db, room);
  const chains = createChains(db);
  const keyOf = "(SELECT key FROM sessions WHERE id = ?)";
  const sql = {
    session: db.prepare<[string], SessionRow>(
      "SELECT key, seq AS cursor, last_entry AS lastEntry, compacted_seq AS compactedCursor FROM sessions WHERE id = ?",
    ),
    createSession: db.prepare("INSERT OR IGNORE INTO sessions (id, seq) VALUES (?, 0)"),
    advance: db.prepare("UPDATE sessions SET seq = ?, last_entry = ? WHERE key = ?"),
    markCompacted: db.prepare("UPDATE sessions SET compacted_seq = ? WHERE key = ?"),
    head: db.prepare<[number], StoredEntry>("SELECT seq AS cursor, bytes FROM heads WHERE session = ?"),
    setHead: db.prepare("REPLACE INTO heads (session, seq, wake_time, active_time, bytes) VALUES (?, ?, ?, ?, ?)"),
    setItem: db.prepare("REPLACE INTO items (session, id, bytes) VALUES (?, ?, ?)"),
    setSearchRow: db.prepare(`INSERT INTO search_rows (session, id, time, terms) VALUES (?, ?, ?, ?)
      ON CONFLICT DO UPDATE SET terms = excluded.terms`),
    removeItem: db.prepare("INSERT OR IGNORE INTO removed_items VALUES (?, ?)"),
    setListing: db.prepare(
      `REPLACE INTO listings VALUES (:sessionId, ${listingColumns.map(({ field }) => `:${field}`)})`,
    ),
    addGrant: db.prepare("INSERT INTO grants VALUES (@userId, @tenantId, @id, @bytes) ON CONFLICT DO NOTHING"),
    keepAttachment: db.prepare("UPDATE attachments SET expire_time = NULL WHERE session = ? AND id = ?"),
    items: db
      .prepare(`SELECT bytes FROM items WHERE session = ${keyOf} AND id >= ? AND id < ?
         AND NOT EXISTS (SELECT 1 FROM removed_items WHERE session = items.session AND id = items.id)
         ORDER BY id DESC LIMIT ?`)
      .pluck(),
    addRequest: db.prepare("INSERT INTO requests (session, id, last_item_id) VALUES (?, ?, ?)"),
    request: db.prepare(`SELECT last_item_id FROM requests WHERE session = ${keyOf} AND id = ?`).pluck(),
    addSetup: db.prepare("INSERT OR IGNORE INTO setups (hash, bytes) VALUES (?, ?)"),
    useSetup: db.prepare("INSERT OR IGNORE INTO setup_uses (session, hash) VALUES (?, ?)"),
    setup: db
      .prepare(`SELECT bytes FROM setup_uses JOIN setups USING (hash) WHERE session = ${keyOf} AND hash = ?`)
      .pluck(),
    overdue: db
      .prepare("SELECT id FROM heads JOIN sessions ON key = session WHERE wake_time <= ? ORDER BY wake_time LIMIT ?")
      .pluck(),
    inactive: db
      .prepare(
        "SELECT id FROM heads JOIN sessions ON key = session WHERE active_time <= ? ORDER BY active_time LIMIT ?",
      )
      .pluck(),
    unlisted: db
      .prepare(
        `SELECT id FROM heads JOIN sessions ON key = session WHERE wake_time IS NOT NULL AND compacted_seq < sessions.seq
         AND NOT EXISTS (SELECT 1 FROM listings WHERE session = id)`,
      )
      .pluck(),
    // There is one writer at a time, so an event can have its position at once.
    addEvent: db.prepare(
      `INSERT INTO events SELECT max(?, expired + 1, coalesce((SELECT max(position) FROM events) + 1, 0)), ?, ?, ?, ?
       FROM feed`,
    ),
    erase: ["DELETE FROM listings WHERE session = ?", "INSERT OR IGNORE INTO erasures VALUES (?)"].map((statement) =>
      db.prepare(statement),
    ),
    forget: ["heads WHERE session", "sessions WHERE key"].map((rows) => db.prepare(`DELETE FROM ${rows} = ?`)),
    dataVersion: db.prepare("PRAGMA data_version").pluck(),
  };
  let watcher: NodeJS.Timeout | undefined;

  const entriesOf = (session: SessionRow, after: number): StoredEntry[] =>
    after < session.cursor ? chains.entriesAfter(session.lastEntry, after) : [];

  function write(append: Append): boolean {
    const { sessionId, cursor, checkpoint, listing, request, setup, compacted, erases } = append;
    if (cursor === 1) sql.createSession.run(sessionId);
    const session = sql.session.get(sessionId);
    if (session?.cursor !== cursor - 1) return false;
    const { key } = session;
    if (compacted) session.lastEntry = chains.replace(session.lastEntry, session.compactedCursor, compacted);
    if (compacted || erases) sql.markCompacted.run(erases ? cursor : compacted?.through, key);
    if (erases) for (const statement of sql.erase) statement.run(sessionId);
    else session.lastEntry = chains.add(session.lastEntry, append);
    sql.advance.run(cursor, session.lastEntry, key);
    if (checkpoint)
      sql.setHead.run(key, cursor, checkpoint.wakeTime ?? null, checkpoint.activeTime ?? null, checkpoint.head);
    for (const item of checkpoint?.finishedItems ?? []) sql.setItem.run(key, item.id, item.bytes);
    for (const { itemId, time, terms } of append.searchRows ?? []) sql.setSearchRow.run(key, itemId, time, terms);
    for (const id of append.removedItemIds ?? []) sql.removeItem.run(key, id);
    for (const id of append.sentAttachmentIds ?? []) sql.keepAttachment.run(sessionId, id);
    if (append.grant) sql.addGrant.run(append.grant);
    if (listing) sql.setListing.run({ ...listing, sessionId });
    if (request) sql.addRequest.run(key, request.id, request.lastItemId);
    if (setup && sql.useSetup.run(key, setup.hash).changes > 0) sql.addSetup.run(setup.hash, setup.bytes);
    for (const { time, tenantId, lasting, bytes } of append.events ?? []) {
      sql.addEvent.run(positionAt(time), sessionId, tenantId, Number(lasting), bytes);
    }
    return true;
  }

  const commit = db.transaction((appends: Append[]) => appends.map(write));
  const forget = db.transaction((id: string) => {
    const session = sql.session.get(id);
    if (session && isErased(session)) for (const statement of sql.forget) statement.run(session.key);
  });
  const consistently = db.transaction((read: () => unknown) => read());

  /** Says whether more are left. */
  const removeSomeEntries = db.transaction((id: string): boolean => {
    const session = sql.session.get(id);
    if (!session || session.lastEntry === null) return false;
    const rest = chains.removeNewest(session.lastEntry);
    sql.advance.run(session.cursor, rest, session.key);
    return rest !== null;
  });

  const ofSessions = (idPlaces: string): string => `session IN (SELECT key FROM sessions WHERE id IN (${idPlaces}))`;
  const logRemoval: LogRemoval = {
    ofSessions,
    async removeEntriesAndSetups(ids) {
      for (const id of ids) while (await runner.remove(() => removeSomeEntries.immediate(id)));
      const uses = ofSessions(places(ids.length));
      const isUnused = `hash IN (SELECT hash FROM setup_uses WHERE ${uses}) AND NOT EXISTS (
        SELECT 1 FROM setup_uses JOIN sessions ON key = session WHERE hash = setups.hash AND compacted_seq < seq)`;
      await removeRows(runner.sql, { table: "setups", key: "hash", blob: "bytes" }, isUnused, ids);
      await removeRows(runner.sql, { table: "setup_uses", key: "session, hash" }, uses, ids);
    },
    // The write-ahead file still holds old copies of the pages that a deletion has wiped.
    async dropCopies() {
      if (!(await paced(room.emptyJournal))) throw new Postponed();
      room.refill();
    },
  };
  const tables = createTables(runner.sql, logRemoval, search, async () => false);

  async function allEntries(id: string): Promise<StoredEntry[]> {
    const start = sql.session.get(id);
    if (!start || isErased(start)) return [];
    const slices: StoredEntry[][] = [];
    for (let last = start.lastEntry; last !== null; ) {
      const slice = await paced(() =>
        reading(id, (session) => session.compactedCursor === start.compactedCursor && chains.readNewest(last)),
      );
      // The log was rewritten between two slices.
      if (!slice) return allEntries(id);
      slices.push(slice.entries);
      last = slice.rest;
    }
    return slices.reverse().flat();
  }

  /** Reads from one moment in the session's life, or gives undefined if it does not exist. */
  async function reading<Result>(id: string, read: (session: SessionRow) => Result): Promise<Result | undefined> {
    return consistently(() => {
      const session = sql.session.get(id);
      return session && read(session);
    }) as Result | undefined;
  }

  return {
    ...tables,
    async ready() {
      if (room.isFull()) throw new StoreFull(`The disk of ${resolve(path)} is full. ${fullAdvice}`);
    },
    async commit(appends) {
      const frees = appends.every(({ erases }) => erases);
      return room.write(() => commit.immediate(appends), frees);
    },
    load: (id) =>
      reading(id, (session) => {
        const head = sql.head.get(session.key) as StoredEntry;
        return { head, tail: entriesOf(session, head.cursor) };
      }),
    entriesAfter: (id, after, maxBytes = Infinity) =>
      reading(id, (session) => {
        if (after < session.compactedCursor || after > session.cursor) return undefined;
        const bytes = after < session.cursor ? chains.bytesAfter(session.lastEntry, after, maxBytes) : 0;
        return bytes > maxBytes ? undefined : entriesOf(session, after);
      }),
    uncompactedEntries: async (id) =>
      (await paced(() => reading(id, (session) => chains.readOldest(session.lastEntry, session.compactedCursor)))) ??
      [],
    allEntries,
    findSetup: async (id, hash) => sql.setup.get(id, hash) as Uint8Array | undefined,
    async finishedItems(id, { from = 0, before = Number.MAX_SAFE_INTEGER, limit = -1, maxBytes = Infinity }) {
      const rows: Uint8Array[] = [];
      let room = maxBytes;
      for (const row of sql.items.iterate(id, from, before, limit) as Iterable<Uint8Array>) {
        rows.push(row);
        room -= row.length;
        if (room <= 0) break;
      }
      return rows.reverse();
    },
    findRequest: async (id, requestId) => sql.request.get(id, requestId) as number | undefined,
    overdue: async (now, limit) => sql.overdue.all(now, limit) as string[],
    inactive: async (since, limit) => sql.inactive.all(since, limit) as string[],
    unlisted: async () => sql.unlisted.all() as string[],
    async forget(id) {
      if (!(await tables.purge(id))) throw new Postponed("another process has been reading the database for a day");
      await runner.remove(() => forget.immediate(id));
    },
    removeExpired(now) {
      room.refill();
      return tables.removeExpired(now);
    },
    watch(listener) {
      let seen = sql.dataVersion.get();
      watcher = setInterval(() => {
        let version: unknown;
        try {
          version = sql.dataVersion.get();
        } catch {
          // The listener's own reads will meet the fault, and have somewhere to report it.
        }
        if (version !== seen) listener(undefined);
        seen = version;
      }, watchMs).unref();
    },
    async close() {
      clearInterval(watcher);
      db.close();
    },
  };
}

function isErased({ cursor, compactedCursor }: SessionRow): boolean {
  return compactedCursor === cursor;
}
