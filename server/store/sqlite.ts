import type { Statement } from "better-sqlite3";
import { openSqliteFile } from "./sqlite-file.js";
import { type Append, type Store, type StoredEntry, StoreFull } from "./store.js";
import { createTables } from "./tables.js";

interface SessionRow {
  key: number;
  cursor: number;
  lastEntry: number | bigint | null;
  compactedCursor: number;
}

interface EntryRow extends StoredEntry {
  key: number;
  previous: number | null;
}

/** SQLite cannot tell one connection of another's commit, so each looks this often. */
const watchMs = 100;
/** Each size of batch is a statement of its own, so only the small ones stay prepared. */
const maxValuesKept = 24;

export function createSqliteStore(path: string): Store {
  const db = openSqliteFile(path);
  const keyOf = "(SELECT key FROM sessions WHERE id = ?)";
  const sql = {
    session: db.prepare<[string], SessionRow>(
      "SELECT key, seq AS cursor, last_entry AS lastEntry, compacted_seq AS compactedCursor FROM sessions WHERE id = ?",
    ),
    createSession: db.prepare("INSERT OR IGNORE INTO sessions (id, seq) VALUES (?, 0)"),
    advance: db.prepare("UPDATE sessions SET seq = ?, last_entry = ? WHERE key = ?"),
    markCompacted: db.prepare("UPDATE sessions SET compacted_seq = ? WHERE key = ?"),
    addEntry: db.prepare("INSERT INTO entries (previous, seq, bytes) VALUES (?, ?, ?)"),
    removeEntry: db.prepare("DELETE FROM entries WHERE key = ?"),
    chain: db.prepare<{ last: SessionRow["lastEntry"]; after: number }, EntryRow>(
      `WITH RECURSIVE chain AS (
         SELECT * FROM entries WHERE key = :last AND seq > :after
         UNION ALL
         SELECT entries.* FROM chain JOIN entries ON entries.key = chain.previous WHERE entries.seq > :after
       ) SELECT key, previous, seq AS cursor, bytes FROM chain ORDER BY seq`,
    ),
    chainBytes: db
      .prepare(
        `WITH RECURSIVE chain AS (
           SELECT previous, length(bytes) AS total FROM entries WHERE key = :last
           UNION ALL
           SELECT entries.previous, total + length(bytes) FROM chain JOIN entries ON key = chain.previous
           WHERE seq > :after AND total <= :maxBytes
         ) SELECT max(total) FROM chain`,
      )
      .pluck(),
    head: db.prepare<[number], StoredEntry>("SELECT seq AS cursor, bytes FROM heads WHERE session = ?"),
    setHead: db.prepare("REPLACE INTO heads (session, seq, wake_time, active_time, bytes) VALUES (?, ?, ?, ?, ?)"),
    setItem: db.prepare("REPLACE INTO items (session, id, bytes) VALUES (?, ?, ?)"),
    removeItem: db.prepare("DELETE FROM items WHERE session = ? AND id = ?"),
    setListing: db.prepare(
      "REPLACE INTO listings VALUES (:sessionId, :tenantId, :userId, :agent, :title, :runState, :rating, :updateTime)",
    ),
    keepAttachment: db.prepare("UPDATE attachments SET expire_time = NULL WHERE session = ? AND id = ?"),
    items: db
      .prepare(`SELECT bytes FROM items WHERE session = ${keyOf} AND id >= ? AND id < ? ORDER BY id DESC LIMIT ?`)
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
    erase: [
      `DELETE FROM setups WHERE hash IN (SELECT hash FROM setup_uses WHERE session = :key)
       AND NOT EXISTS (SELECT 1 FROM setup_uses WHERE hash = setups.hash AND session != :key)`,
      ...["setup_uses", "items", "requests"].map((table) => `DELETE FROM ${table} WHERE session = :key`),
      ...["listings", "attachments"].map((table) => `DELETE FROM ${table} WHERE session = :sessionId`),
    ].map((statement) => db.prepare(statement)),
    forget: ["heads WHERE session", "sessions WHERE key"].map((rows) => db.prepare(`DELETE FROM ${rows} = ?`)),
    dataVersion: db.prepare("PRAGMA data_version").pluck(),
  };
  const prepared = new Map<string, Statement>();
  let watcher: NodeJS.Timeout | undefined;

  const entriesOf = (session: SessionRow, after: number): EntryRow[] =>
    after < session.cursor ? sql.chain.all({ last: session.lastEntry, after }) : [];

  function link(session: SessionRow, { cursor, bytes }: StoredEntry): void {
    session.lastEntry = sql.addEntry.run(session.lastEntry, cursor, bytes).lastInsertRowid;
  }

  function write(append: Append): boolean {
    const { sessionId, cursor, checkpoint, listing, request, setup, compacted, erases } = append;
    if (cursor === 1) sql.createSession.run(sessionId);
    const session = sql.session.get(sessionId);
    if (session?.cursor !== cursor - 1) return false;
    const { key } = session;
    if (compacted || erases) {
      const replaced = entriesOf(session, erases ? 0 : session.compactedCursor);
      for (const entry of replaced) sql.removeEntry.run(entry.key);
      if (replaced[0]) session.lastEntry = replaced[0].previous;
      for (const entry of compacted ?? []) link(session, entry);
      sql.markCompacted.run(erases ? cursor : cursor - 1, key);
    }
    if (erases) for (const statement of sql.erase) statement.run({ key, sessionId });
    else link(session, append);
    sql.advance.run(cursor, session.lastEntry, key);
    if (checkpoint)
      sql.setHead.run(key, cursor, checkpoint.wakeTime ?? null, checkpoint.activeTime ?? null, checkpoint.head);
    for (const item of checkpoint?.finishedItems ?? []) sql.setItem.run(key, item.id, item.bytes);
    for (const id of append.removedItemIds ?? []) sql.removeItem.run(key, id);
    for (const id of append.sentAttachmentIds ?? []) sql.keepAttachment.run(sessionId, id);
    if (listing) sql.setListing.run({ ...listing, sessionId });
    if (request) sql.addRequest.run(key, request.id, request.lastItemId);
    if (setup && sql.useSetup.run(key, setup.hash).changes > 0) sql.addSetup.run(setup.hash, setup.bytes);
    return true;
  }

  const commit = db.transaction((appends: Append[]) => appends.map(write));
  const forget = db.transaction((id: string) => {
    const session = sql.session.get(id);
    if (session && session.compactedCursor === session.cursor)
      for (const statement of sql.forget) statement.run(session.key);
  });
  const consistently = db.transaction((read: () => unknown) => read());

  /** The write-ahead file still holds old copies of the pages that a deletion has wiped. */
  function emptyJournal(): void {
    try {
      db.pragma("wal_checkpoint(TRUNCATE)");
    } catch {
      // The deletion is committed, and later writes will go over those copies.
    }
  }

  /** Reads from one moment in the session's life, or gives undefined if it does not exist. */
  async function reading<Result>(id: string, read: (session: SessionRow) => Result): Promise<Result | undefined> {
    return consistently(() => {
      const session = sql.session.get(id);
      return session && read(session);
    }) as Result | undefined;
  }

  return {
    ready: async () => {},
    async commit(appends) {
      const taken = namingFull(() => commit.immediate(appends));
      if (appends.some(({ erases }) => erases)) emptyJournal();
      return taken;
    },
    load: (id) =>
      reading(id, (session) => {
        const head = sql.head.get(session.key) as StoredEntry;
        return { head, tail: entriesOf(session, head.cursor) };
      }),
    entriesAfter: (id, after, maxBytes = Infinity) =>
      reading(id, (session) => {
        if (after < session.compactedCursor || after > session.cursor) return undefined;
        const bytes = after < session.cursor ? sql.chainBytes.get({ last: session.lastEntry, after, maxBytes }) : 0;
        return (bytes as number) > maxBytes ? undefined : entriesOf(session, after);
      }),
    uncompactedEntries: async (id) =>
      (await reading(id, (session) => entriesOf(session, session.compactedCursor))) ?? [],
    allEntries: async (id) => (await reading(id, (session) => entriesOf(session, 0))) ?? [],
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
    forget: async (id) => forget.immediate(id),
    ...createTables(async <Row>(text: string, values: unknown[], { durable = true } = {}) => {
      // The file is Sidecall's own, so its tables have no prefix.
      const statement = prepared.get(text) ?? db.prepare(text.replaceAll("sidecall_", ""));
      if (values.length <= maxValuesKept) prepared.set(text, statement);
      if (statement.readonly) return statement.all(values) as Row[];
      if (!durable) db.exec("PRAGMA synchronous = NORMAL");
      try {
        if (statement.reader) return namingFull(() => statement.all(values)) as Row[];
        namingFull(() => statement.run(values));
        return [];
      } finally {
        if (!durable) db.exec("PRAGMA synchronous = FULL");
      }
    }),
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

function namingFull<Result>(write: () => Result): Result {
  try {
    return write();
  } catch (cause) {
    const { code, message } = cause as { code?: string; message: string };
    throw code === "SQLITE_FULL" || code === "SQLITE_IOERR_WRITE" ? new StoreFull(message, { cause }) : cause;
  }
}
