import type { Term } from "./search-terms.js";
import { type Condition, type Sql, where } from "./sql.js";

/** What one finished item can be found by. A session's title is its item 0, and its requests to models have ids below that. */
export interface SearchRow {
  itemId: number;
  time: number;
  /** With a space before and after each. */
  terms: string;
}

/** About how many times longer a byte of terms takes to write or remove than any other. */
export const searchWeight = 16;

/** Some item of the session must match all that is given. */
export interface Clue {
  term?: Term;
  since?: number;
  before?: number;
}

export interface SearchTable {
  /** The next sessions that were stored before there was an index, or none once all are in it. */
  unindexedSessions(limit: number): Promise<string[]>;
  /** Does nothing if the row is there already, or if its item has gone. */
  addSearchRow(sessionId: string, row: SearchRow): Promise<void>;
  /** Every session up to this one is in the index. Undefined says that all are. */
  noteIndexed(sessionId: string | undefined): Promise<void>;
}

/** What the databases write in their own ways. */
export interface SearchDialect {
  /** The value of an item's `session`, given a session's id. */
  sessionKey(id: string): string;
  /** The reverse of that. */
  sessionId(key: string): string;
  /** What follows FROM, to give the search rows that have the term, by the full-text index. */
  rowsWith(term: Term): [text: string, value: string];
  /** Ends a query whose rows must not be deleted until the statement has committed. */
  lock: string;
}

/** A clue that more rows than this match is met soon enough among the newest sessions. */
const commonRows = 5_000;
/** The rows of a past period are not among the newest, so its index pays off for more. */
const commonRowsInPeriod = 50_000;
/** With so few, a rarer clue would save nothing. */
const fewRows = 200;

/**
 * The conditions on `sidecall_listings` for these clues. The index picks out the sessions of the rarest, if any is rare, and
 * the others are checked session by session. Neither database knows how rare a word is, so that is counted here.
 */
export async function conditionsOf(sql: Sql, dialect: SearchDialect, clues: readonly Clue[]): Promise<Condition[]> {
  const inPeriod = ({ since, before }: Clue): Condition[] => [
    ["time >= ?", since],
    ["time < ?", before],
  ];
  const conditions = clues.map((clue): Condition => {
    const pattern = clue.term && `% ${clue.term.text}${clue.term.isPrefix ? "" : " "}%`;
    const { text, values } = where(["terms LIKE ?", pattern], ...inPeriod(clue));
    // The limit keeps PostgreSQL from turning this into a join that reads every row.
    const found = `(SELECT 1 FROM sidecall_search_rows AS found
      WHERE found.session = ${dialect.sessionKey("sidecall_listings.session")} AND ${text} AND NOT EXISTS (
        SELECT 1 FROM sidecall_removed_items AS gone WHERE gone.session = found.session AND gone.id = found.id)
      LIMIT 1) = ?`;
    return [found, ...values, 1];
  });
  let [least, rarest]: [number, Condition?] = [Infinity];
  for (const clue of clues) {
    const period = where(...inPeriod(clue));
    const [rows, ...values] = clue.term
      ? dialect.rowsWith(clue.term)
      : [`sidecall_search_rows WHERE ${period.text}`, ...period.values];
    const limit = Math.min(least, clue.term ? commonRows : commonRowsInPeriod);
    const [counted] = await sql<{ count: number }>(
      `SELECT CAST(count(*) AS integer) AS count FROM (SELECT 1 FROM ${rows} LIMIT ?) AS matches`,
      [...values, limit],
    );
    if (!counted || counted.count >= limit) continue;
    least = counted.count;
    rarest = [`session IN (SELECT ${dialect.sessionId("sidecall_search_rows.session")} FROM ${rows})`, ...values];
    if (least <= fewRows) break;
  }
  return rarest ? [rarest, ...conditions] : conditions;
}

export function searchTable(sql: Sql, { sessionKey, lock }: SearchDialect): SearchTable {
  const lightly = { durable: false, bulk: true };
  return {
    async unindexedSessions(limit) {
      const rows = await sql<{ session: string }>(
        `SELECT session FROM sidecall_listings WHERE session > (SELECT after FROM sidecall_unindexed)
         ORDER BY session LIMIT ?`,
        [limit],
      );
      return rows.map(({ session }) => session);
    },
    async addSearchRow(sessionId, { itemId, time, terms }) {
      const key = sessionKey("sidecall_listings.session");
      await sql(
        `INSERT INTO sidecall_search_rows (session, id, time, terms) SELECT ${key}, ?, ?, ? FROM sidecall_listings
         WHERE session = ? AND (? <= 0 OR EXISTS (SELECT 1 FROM sidecall_items WHERE session = ${key} AND id = ?))
         ${lock} ON CONFLICT DO NOTHING`,
        [itemId, time, terms, sessionId, itemId, itemId],
        lightly,
      );
    },
    async noteIndexed(sessionId) {
      if (sessionId)
        await sql("UPDATE sidecall_unindexed SET after = ? WHERE after < ?", [sessionId, sessionId], lightly);
      else if ((await sql("SELECT 1 FROM sidecall_unindexed", [])).length > 0) {
        await sql("DELETE FROM sidecall_unindexed", [], lightly);
      }
    },
  };
}
