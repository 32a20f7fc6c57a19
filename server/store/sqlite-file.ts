import { closeSync, mkdirSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import type Database from "better-sqlite3";
import { needsBuiltinSqlite, openBuiltinSqlite } from "./builtin-sqlite.js";
import { lacksRoom, releaseReserve } from "./sqlite-room.js";

/** "SCal". Tells our files from other programs'. */
const applicationId = 0x5343616c;

/** The statement at index N takes a file from format version N to N + 1. Add to the end, and never edit. */
const migrations = [
  `CREATE TABLE sessions (
     key INTEGER PRIMARY KEY,
     id TEXT NOT NULL UNIQUE,
     seq INTEGER NOT NULL,
     last_entry INTEGER,
     compacted_seq INTEGER NOT NULL DEFAULT 0
   ) STRICT;
   -- Apart from sessions, so that streaming rewrites only those narrow rows.
   CREATE TABLE heads (
     session INTEGER PRIMARY KEY, seq INTEGER NOT NULL, wake_time REAL, active_time REAL, bytes BLOB NOT NULL
   ) STRICT;
   CREATE INDEX heads_by_active_time ON heads (active_time) WHERE active_time IS NOT NULL;
   CREATE INDEX heads_by_wake_time ON heads (wake_time) WHERE wake_time IS NOT NULL;
   -- Each entry points to its session's previous one. With no index by session, a commit for hundreds
   -- of streams writes a few pages at the end of this table, rather than a page for each stream.
   CREATE TABLE entries (key INTEGER PRIMARY KEY, previous INTEGER, seq INTEGER NOT NULL, bytes BLOB NOT NULL) STRICT;
   CREATE TABLE items (session INTEGER NOT NULL, id INTEGER NOT NULL, bytes BLOB NOT NULL, UNIQUE (session, id)) STRICT;
   CREATE TABLE requests (
     session INTEGER, id TEXT, last_item_id INTEGER NOT NULL, PRIMARY KEY (session, id)
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE setups (hash BLOB PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
   CREATE TABLE setup_uses (session INTEGER, hash BLOB, PRIMARY KEY (session, hash)) STRICT, WITHOUT ROWID;
   CREATE INDEX setup_uses_by_hash ON setup_uses (hash);
   CREATE TABLE listings (
     session TEXT NOT NULL UNIQUE, tenant_id TEXT NOT NULL, user_id TEXT NOT NULL, agent TEXT NOT NULL,
     title TEXT NOT NULL, run_state INTEGER NOT NULL, rating INTEGER NOT NULL, update_time REAL NOT NULL
   ) STRICT;
   CREATE INDEX listings_by_user ON listings (user_id, tenant_id, update_time);
   -- Wide, so that a filter which matches few sessions reads only this index.
   CREATE INDEX listings_by_time ON listings (update_time, session, tenant_id, agent, run_state, rating);
   CREATE TABLE attachments (
     session TEXT, id TEXT, expire_time REAL, name TEXT NOT NULL, media_type TEXT NOT NULL, bytes BLOB NOT NULL,
     PRIMARY KEY (session, id)
   ) STRICT;
   CREATE INDEX attachments_by_expire_time ON attachments (expire_time) WHERE expire_time IS NOT NULL;
   CREATE TABLE keys (
     id TEXT PRIMARY KEY, hash BLOB NOT NULL UNIQUE, kind TEXT NOT NULL, tenant_id TEXT NOT NULL, name TEXT NOT NULL,
     agents TEXT NOT NULL, origins TEXT NOT NULL, create_time REAL NOT NULL, revoke_time REAL
   ) STRICT;
   CREATE INDEX keys_by_revoke_time ON keys (revoke_time) WHERE revoke_time IS NOT NULL;
   CREATE TABLE counters (
     name TEXT, expire_time REAL, amount REAL NOT NULL, PRIMARY KEY (name, expire_time)
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE tallies (
     hour INTEGER, tenant_id TEXT, agent TEXT, measure TEXT, tool TEXT, count REAL NOT NULL, total REAL NOT NULL,
     highest REAL NOT NULL, PRIMARY KEY (hour, tenant_id, agent, measure, tool)
   ) STRICT, WITHOUT ROWID;`,
  // It rewrites no row, so it is quick however big the file is.
  `ALTER TABLE attachments ADD COLUMN size INTEGER;
   ALTER TABLE attachments ADD COLUMN tenant_id TEXT;
   ALTER TABLE attachments ADD COLUMN user_id TEXT;
   CREATE INDEX attachments_by_user ON attachments (user_id, tenant_id) WHERE expire_time IS NOT NULL;
   CREATE TABLE attachment_parts (
     session TEXT, id TEXT, start INTEGER, bytes BLOB NOT NULL, PRIMARY KEY (session, id, start),
     FOREIGN KEY (session, id) REFERENCES attachments ON DELETE CASCADE
   ) STRICT;
   ALTER TABLE keys ADD COLUMN access TEXT NOT NULL DEFAULT '';
   ALTER TABLE listings ADD COLUMN change_time REAL NOT NULL DEFAULT 0;
   ALTER TABLE listings ADD COLUMN unread_cursor INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE listings ADD COLUMN handoff_state INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE listings ADD COLUMN handoff_time REAL NOT NULL DEFAULT 0;
   ALTER TABLE listings ADD COLUMN handoff TEXT NOT NULL DEFAULT '';
   ALTER TABLE listings ADD COLUMN awaits_reply INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE listings ADD COLUMN parent TEXT NOT NULL DEFAULT '';
   CREATE INDEX listings_by_parent ON listings (parent) WHERE parent <> '';
   CREATE INDEX listings_by_change ON listings (change_time) WHERE change_time > 0;
   CREATE INDEX listings_unread ON listings (user_id, tenant_id, update_time) WHERE unread_cursor > 0;
   CREATE INDEX listings_in_handoff ON listings (handoff_time, session) WHERE handoff_time > 0;
   CREATE TABLE user_states (
     user_id TEXT, tenant_id TEXT, name TEXT, version INTEGER NOT NULL, update_time REAL NOT NULL, bytes BLOB NOT NULL,
     PRIMARY KEY (user_id, tenant_id, name)
   ) STRICT;
   CREATE TABLE grants (
     user_id TEXT, tenant_id TEXT, id TEXT, bytes BLOB NOT NULL, PRIMARY KEY (user_id, tenant_id, id)
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE search_rows (
     key INTEGER PRIMARY KEY, session INTEGER NOT NULL, id INTEGER NOT NULL, time REAL NOT NULL, terms TEXT NOT NULL,
     UNIQUE (session, id)
   ) STRICT;
   CREATE INDEX search_rows_by_time ON search_rows (time);
   CREATE VIRTUAL TABLE search_index USING fts5 (
     terms, content = search_rows, content_rowid = key, tokenize = ascii, detail = none, columnsize = 0
   );
   -- Or a deleted word would stay in the index's pages.
   INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1);
   CREATE TRIGGER search_row_added AFTER INSERT ON search_rows BEGIN
     INSERT INTO search_index (rowid, terms) VALUES (new.key, new.terms);
   END;
   CREATE TRIGGER search_row_changed AFTER UPDATE OF terms ON search_rows WHEN new.terms <> old.terms BEGIN
     INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', old.key, old.terms);
     INSERT INTO search_index (rowid, terms) VALUES (new.key, new.terms);
   END;
   CREATE TRIGGER search_row_removed AFTER DELETE ON search_rows BEGIN
     INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', old.key, old.terms);
   END;
   CREATE TABLE unindexed (after TEXT NOT NULL) STRICT;
   INSERT INTO unindexed SELECT '' WHERE EXISTS (SELECT 1 FROM listings);
   CREATE TABLE erasures (session TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
   CREATE TABLE removed_items (session INTEGER, id INTEGER, PRIMARY KEY (session, id)) STRICT, WITHOUT ROWID;
   CREATE TABLE events (
     position INTEGER PRIMARY KEY, session TEXT NOT NULL, tenant_id TEXT NOT NULL, lasting INTEGER NOT NULL,
     bytes BLOB NOT NULL
   ) STRICT;
   CREATE INDEX events_by_session ON events (session) WHERE NOT lasting;
   CREATE TABLE feed (expired INTEGER NOT NULL) STRICT;
   INSERT INTO feed VALUES (0);
   CREATE TABLE consumers (
     name TEXT PRIMARY KEY, position INTEGER NOT NULL, attempts INTEGER NOT NULL, holder TEXT NOT NULL,
     busy_until REAL NOT NULL
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE set_aside (consumer TEXT, position INTEGER, PRIMARY KEY (consumer, position)) STRICT, WITHOUT ROWID;`,
];

/** Opens the file, creating or migrating it as needed. */
export function openSqliteFile(path: string): Database.Database {
  return withAdvice(path, () => {
    if (path !== ":memory:") {
      mkdirSync(dirname(path), { recursive: true });
      // Conversations are private, and SQLite gives its side files the same permissions.
      createIfMissing(path, 0o600);
    }
    return connect(path, (db) => {
      // Takes effect only in a new file. With larger pages, half of each is left empty by answers of a usual length.
      db.pragma("page_size = 1024");
      // A file that is up to date is only read, so that it opens on a full disk.
      if (db.transaction(formatOf)(db) < migrations.length) db.transaction(migrate).immediate(db);
      db.pragma("journal_mode = WAL");
      db.pragma("synchronous = FULL");
      db.pragma("foreign_keys = ON");
      // What is deleted or compacted must not linger in free pages.
      db.pragma("secure_delete = ON");
    });
  });
}

/** Writes the database, as it is at one moment, into an empty file. It neither migrates it nor holds up its writers. */
export function copySqliteFile(path: string, target: string): void {
  const db = withAdvice(path, () => connect(path, formatOf));
  try {
    // Or the copy's pages would keep stray copies of rows, which no later deletion wipes.
    db.pragma("secure_delete = ON");
    db.prepare("VACUUM INTO ?").run(target);
  } finally {
    db.close();
  }
}

function connect(path: string, prepare: (db: Database.Database) => void): Database.Database {
  const db = new (loadDriver())(path);
  try {
    prepare(db);
    return db;
  } catch (error) {
    db.close();
    // SQLite needs side files even to read.
    if (lacksRoom(error) && releaseReserve(path)) return connect(path, prepare);
    throw error;
  }
}

function withAdvice<Result>(path: string, open: () => Result): Result {
  try {
    return open();
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : cause;
    throw new Error(`Cannot use the database ${resolve(path)}: ${reason}. ${adviceOn(cause)}.`, { cause });
  }
}

/** Not imported, so that a server on PostgreSQL never loads it. A CommonJS bundle has `require` and no URL. */
function loadDriver(): typeof Database {
  if (needsBuiltinSqlite) return openBuiltinSqlite as unknown as typeof Database;
  return import.meta.url ? createRequire(import.meta.url)("better-sqlite3") : require("better-sqlite3");
}

class NewerFormat extends Error {}

function adviceOn(cause: unknown): string {
  if (cause instanceof NewerFormat) return "Upgrade Sidecall";
  if (lacksRoom(cause)) return "The disk is full: free a megabyte of it";
  if (Object(cause).code === "ERR_DLOPEN_FAILED") return "Run `npm rebuild better-sqlite3`";
  return "Give a path that this process can write to";
}

// Never opens a file that exists: closing any descriptor drops the locks that this process holds on it.
function createIfMissing(path: string, mode: number): void {
  try {
    closeSync(openSync(path, "wx", mode));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

function formatOf(db: Database.Database): number {
  const version = db.pragma("user_version", { simple: true }) as number;
  const isEmpty = db.prepare("SELECT 1 FROM sqlite_schema").get() === undefined;
  if (!isEmpty && db.pragma("application_id", { simple: true }) !== applicationId) {
    throw new Error("it belongs to another program, and Sidecall needs a file of its own");
  }
  if (version > migrations.length) {
    throw new NewerFormat(`it has format ${version}, and this version reads up to ${migrations.length}`);
  }
  return version;
}

function migrate(db: Database.Database): void {
  for (const migration of migrations.slice(formatOf(db))) db.exec(migration);
  db.pragma(`application_id = ${applicationId}`);
  db.pragma(`user_version = ${migrations.length}`);
}
