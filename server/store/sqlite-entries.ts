import type Database from "better-sqlite3";
import { firstSlice, sliceRows } from "../pace.js";
import { type Append, compactedRows, type StoredEntry } from "./store.js";

/** The key of an entry's row, or null before the first. */
export type EntryKey = number | bigint | null;

/** An entry's place in its session's chain. */
export interface Link {
  key: number;
  previous: number | null;
  cursor: number;
  size: number;
}

/** A session's entries are a chain, from its last back to its first. Each function is given the key of an end. */
export function createChains(db: Database.Database) {
  const walk = (columns: string, limit = ""): string =>
    `WITH RECURSIVE chain AS (
       SELECT key, previous, seq AS cursor, ${columns} FROM entries WHERE key = :last AND seq > :after
       UNION ALL
       SELECT entries.key, entries.previous, seq, ${columns} FROM chain JOIN entries ON entries.key = chain.previous
       WHERE seq > :after ${limit}
     ) SELECT * FROM chain`;
  type Range = { last: EntryKey; after: number };
  const size = "length(entries.bytes) AS size";
  const sql = {
    entries: db.prepare<Range, StoredEntry>(`${walk("entries.bytes")} ORDER BY cursor`),
    oldest: db.prepare<Range, Link>(`${walk(size)} ORDER BY cursor LIMIT ${compactedRows + 1}`),
    newest: db.prepare<Range, Link>(`${walk(size, `LIMIT ${sliceRows}`)} ORDER BY cursor DESC`),
    bytes: db
      .prepare(
        `WITH RECURSIVE chain AS (
           SELECT previous, length(bytes) AS total FROM entries WHERE key = :last
           UNION ALL
           SELECT entries.previous, total + length(bytes) FROM chain JOIN entries ON key = chain.previous
           WHERE seq > :after AND total <= :maxBytes
         ) SELECT max(total) FROM chain`,
      )
      .pluck(),
    add: db.prepare("INSERT INTO entries (previous, seq, bytes) VALUES (?, ?, ?)"),
    remove: db.prepare("DELETE FROM entries WHERE key = ?"),
    relink: db.prepare("UPDATE entries SET previous = ? WHERE key = ?"),
  };
  const add = (last: EntryKey, { cursor, bytes }: StoredEntry): EntryKey =>
    sql.add.run(last, cursor, bytes).lastInsertRowid;
  const entriesAfter = (last: EntryKey, after: number): StoredEntry[] => sql.entries.all({ last, after });
  const newestSlice = (last: EntryKey): Link[] => firstSlice(sql.newest.all({ last, after: 0 }));

  return {
    /** Gives the new end, as do `replace` and `removeNewest`. */
    add,
    entriesAfter,
    /** It stops counting once it has passed `maxBytes`. */
    bytesAfter: (last: EntryKey, after: number, maxBytes: number) => sql.bytes.get({ last, after, maxBytes }) as number,
    readOldest(last: EntryKey, after: number): StoredEntry[] {
      const end = firstSlice(sql.oldest.all({ last, after }).slice(0, compactedRows)).at(-1);
      return end ? entriesAfter(end.key, after) : [];
    },
    /** Also gives the end of what is left to read. */
    readNewest(last: EntryKey): { entries: StoredEntry[]; rest: EntryKey } {
      const first = newestSlice(last).at(-1);
      return { entries: first ? entriesAfter(last, first.cursor - 1) : [], rest: first?.previous ?? null };
    },
    replace(last: EntryKey, after: number, { through, entries }: NonNullable<Append["compacted"]>): EntryKey {
      const links = sql.oldest.all({ last, after });
      const next = links.find(({ cursor }) => cursor > through);
      for (const { key, cursor } of links) if (cursor <= through) sql.remove.run(key);
      const end = entries.reduce(add, links[0] ? links[0].previous : last);
      if (!next) return end;
      sql.relink.run(end, next.key);
      return last;
    },
    removeNewest(last: EntryKey): EntryKey {
      const links = newestSlice(last);
      for (const { key } of links) sql.remove.run(key);
      return links.at(-1)?.previous ?? null;
    },
  };
}
