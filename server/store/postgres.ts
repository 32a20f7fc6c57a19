import { randomBytes } from "node:crypto";
import { sliceBytes } from "../pace.js";
import { batched } from "./batch.js";
import { positionAt } from "./events.js";
import { commitClauses } from "./postgres-commit.js";
import { connect } from "./postgres-connection.js";
import type { PostgresPool } from "./postgres-pool.js";
import type { LogRemoval } from "./removals.js";
import type { SearchDialect } from "./search.js";
import { places, removeRows, type Sql } from "./sql.js";
import { type Append, compactedRows, type Store, type StoredEntry } from "./store.js";
import { createTables } from "./tables.js";

const channel = "sidecall";
/** A notification only hurries a reader. Every session in use is looked at this often anyway. */
const recheckMs = 3_000;
/** Behind a pooler there are no notifications. One query looks at all of those sessions. */
const pooledRecheckMs = 200;
/** No node could renew its leases during an outage. Each gets this long to come back, before its work is taken over. */
const afterOutageMs = 10_000;
/** A notification's payload holds under 8,000 bytes. */
const idsInNotification = 200;

const placedAtOnce = 1_000;

// Commits become visible in another order than the one in which they drew their numbers, so a reader that followed
// those would skip some. Readers therefore give out the positions, to what is visible, in turn: each holds the lock on
// the feed's one row until it commits. One that has waited finds that its events have moved, and leaves them.
const placeEvents = `
  WITH waiting AS (
    SELECT position, row_number() OVER (ORDER BY position) AS place
    FROM (SELECT position FROM sidecall_events WHERE position < 0 ORDER BY position LIMIT ${placedAtOnce}) AS oldest
  ), taken AS (
    UPDATE sidecall_feed SET last = greatest(last, $1) + ${placedAtOnce} WHERE EXISTS (SELECT FROM waiting)
    RETURNING last - ${placedAtOnce} AS start
  ), placed AS (
    UPDATE sidecall_events AS event SET position = start + place FROM waiting, taken
    WHERE event.position = waiting.position AND event.position < 0
  ) SELECT count(*) = ${placedAtOnce} AS more FROM waiting`;

const search: SearchDialect = {
  sessionKey: (id) => id,
  sessionId: (key) => key,
  // A term has only letters and digits, so none can end its quotes.
  rowsWith: ({ text, isPrefix }) => [
    "sidecall_search_rows WHERE array_to_tsvector(string_to_array(btrim(terms), ' ')) @@ CAST(? AS tsquery)",
    `'${text}'${isPrefix ? ":*" : ""}`,
  ],
  lock: "FOR KEY SHARE",
};

/** A store for any number of nodes. It connects on first use. */
export function createPostgresStore(database: string | PostgresPool): Store {
  const connection = connect(database);
  const nodeId = randomBytes(6).toString("hex");
  const query = <Row>(text: string, ...values: unknown[]): Promise<Row[]> =>
    connection.persistently(() => connection.query<Row>(text, values));
  const idsOf = (rows: { id: string }[]): string[] => rows.map(({ id }) => id);
  let recheck: NodeJS.Timeout | undefined;

  async function write(appends: Append[], isRepeat: boolean): Promise<boolean[]> {
    const { clauses, values } = commitClauses(appends);
    const groups = await connection.query<{ ids: string[] }>(
      `${clauses}
       SELECT array_agg(id) AS ids, pg_notify('${channel}', '${nodeId} ' || string_agg(id, ' '))
       FROM (SELECT id, row_number() OVER () / ${idsInNotification} AS part FROM taken) AS numbered GROUP BY part`,
      values,
    );
    const taken = new Set(groups.flatMap(({ ids }) => ids));
    if (isRepeat) {
      // A try whose answer was lost may have landed. Deciding that entry again would double it.
      const landed = await connection.query<{ id: string }>(
        `SELECT session AS id FROM unnest($1::text[], $2::int[], $3::bytea[]) AS given (session, seq, bytes)
         JOIN sidecall_entries USING (session, seq, bytes)`,
        values.slice(0, 3),
      );
      for (const id of idsOf(landed)) taken.add(id);
    }
    return appends.map(({ sessionId }) => taken.has(sessionId));
  }

  // One notification can wake the readers of hundreds of sessions, so they share a query.
  const entriesAfter = batched(async (asked: { id: string; after: number; maxBytes: number }[]) => {
    const rows = await query<StoredEntry & { place: number }>(
      `SELECT place::int, entry.seq AS cursor, entry.bytes FROM unnest($1::text[], $2::int[], $3::float8[])
         WITH ORDINALITY AS asked (id, after, max_bytes, place)
       JOIN sidecall_sessions AS known ON known.id = asked.id AND after BETWEEN compacted_seq AND known.seq
         AND (after = known.seq OR max_bytes >= (
           SELECT sum(length(bytes)) FROM sidecall_entries WHERE session = asked.id AND seq > after))
       LEFT JOIN LATERAL (
         SELECT seq, bytes FROM sidecall_entries WHERE known.seq > after AND session = asked.id AND seq > after ORDER BY seq
       ) AS entry ON true ORDER BY place, entry.seq`,
      asked.map(({ id }) => id),
      asked.map(({ after }) => after),
      asked.map(({ maxBytes }) => maxBytes),
    );
    const lists: (StoredEntry[] | undefined)[] = asked.map(() => undefined);
    for (const { place, cursor, bytes } of rows) {
      lists[place - 1] ??= [];
      if (bytes) lists[place - 1]?.push({ cursor, bytes });
    }
    return lists;
  });

  const sql: Sql = (text, values) => {
    let count = 0;
    return query(
      text.replaceAll("?", () => `$${++count}`),
      ...values,
    );
  };
  const ofSessions = (idPlaces: string): string => `session IN (${idPlaces})`;
  const logRemoval: LogRemoval = {
    ofSessions,
    async removeEntriesAndSetups(ids) {
      const condition = ofSessions(places(ids.length));
      await removeRows(sql, { table: "entries", key: "session, seq", blob: "bytes" }, condition, ids);
      await removeRows(sql, { table: "setups", key: "session, hash", blob: "bytes" }, condition, ids);
    },
    // Dead rows and the write-ahead log are for the database's own housekeeping.
    dropCopies: async () => {},
  };
  const tables = createTables(sql, logRemoval, search, async (now) => {
    const [placed] = await query<{ more: boolean }>(placeEvents, positionAt(now));
    return placed?.more === true;
  });

  return {
    ...tables,
    ready: connection.ready,
    commit: (appends) => connection.persistently((isRepeat) => write(appends, isRepeat)),
    async load(id) {
      const [head, ...tail] = await query<StoredEntry>(
        `SELECT head_seq AS cursor, head AS bytes FROM sidecall_sessions WHERE id = $1 UNION ALL
         SELECT seq, bytes FROM sidecall_entries
         WHERE session = $1 AND seq > (SELECT head_seq FROM sidecall_sessions WHERE id = $1) ORDER BY cursor`,
        id,
      );
      return head && { head, tail };
    },
    entriesAfter: (id, after, maxBytes = Infinity) =>
      entriesAfter({ id, after: Math.min(after, maxInteger), maxBytes }),
    uncompactedEntries: (id) =>
      query(
        `SELECT seq AS cursor, bytes FROM (
           SELECT *, sum(length(bytes)) OVER (ORDER BY seq) - length(bytes) AS bytes_before FROM sidecall_entries
           WHERE session = $1 AND seq > (SELECT compacted_seq FROM sidecall_sessions WHERE id = $1)
           ORDER BY seq LIMIT ${compactedRows}
         ) AS oldest WHERE bytes_before < ${sliceBytes} ORDER BY seq`,
        id,
      ),
    allEntries: (id) =>
      query(
        `SELECT seq AS cursor, bytes FROM sidecall_entries
         WHERE session = $1 AND NOT EXISTS (SELECT FROM sidecall_erasures WHERE session = $1) ORDER BY seq`,
        id,
      ),
    async findSetup(id, hash) {
      const text = "SELECT bytes FROM sidecall_setups WHERE session = $1 AND hash = $2";
      return (await query<{ bytes: Uint8Array }>(text, id, hash))[0]?.bytes;
    },
    async finishedItems(id, { from = 0, before = Infinity, limit, maxBytes = Infinity }) {
      const rows = await query<{ bytes: Uint8Array }>(
        `SELECT bytes FROM (
           SELECT id, bytes, sum(length(bytes)) OVER (ORDER BY id DESC) - length(bytes) AS newer_bytes
           FROM sidecall_items AS item WHERE session = $1 AND id >= $2 AND id < $3
           AND NOT EXISTS (SELECT FROM sidecall_removed_items WHERE session = $1 AND id = item.id)
           ORDER BY id DESC LIMIT $4
         ) AS newest WHERE newer_bytes < $5::float8 ORDER BY id DESC`,
        id,
        Math.min(from, maxInteger),
        Math.min(before, maxInteger),
        limit ?? null,
        maxBytes,
      );
      return rows.map(({ bytes }) => bytes).reverse();
    },
    async findRequest(id, requestId) {
      const text = "SELECT last_item_id FROM sidecall_requests WHERE session = $1 AND id = $2";
      return (await query<{ last_item_id: number }>(text, id, requestId))[0]?.last_item_id;
    },
    async overdue(now, limit) {
      const text = "SELECT id FROM sidecall_sessions WHERE wake_time <= $1 ORDER BY wake_time LIMIT $2";
      const ids = idsOf(await query(text, now, limit));
      return connection.msSinceOutage() < afterOutageMs ? [] : ids;
    },
    inactive: (since, limit) =>
      query<{ id: string }>(
        "SELECT id FROM sidecall_sessions WHERE active_time <= $1 ORDER BY active_time LIMIT $2",
        since,
        limit,
      ).then(idsOf),
    unlisted: () =>
      query<{ id: string }>(
        `SELECT id FROM sidecall_sessions WHERE wake_time IS NOT NULL AND compacted_seq < seq
         AND NOT EXISTS (SELECT FROM sidecall_listings WHERE session = id)`,
      ).then(idsOf),
    async forget(id) {
      await tables.purge(id);
      await query("DELETE FROM sidecall_sessions WHERE id = $1 AND compacted_seq = seq", id);
    },
    watch(listener) {
      const recheckEvery = (ms: number): void => {
        clearInterval(recheck);
        recheck = setInterval(() => listener(undefined), ms).unref();
      };
      const hear = (payload: string): void => {
        const [sender, ...ids] = payload.split(" ");
        if (sender !== nodeId) listener(ids);
      };
      recheckEvery(recheckMs);
      // It rejects once the store is closed, or with a fault that `ready` reports.
      connection.listen(channel, hear).then(
        () => recheckEvery(pooledRecheckMs),
        () => {},
      );
    },
    close() {
      clearInterval(recheck);
      return connection.close();
    },
  };
}

const maxInteger = 2 ** 31 - 1;
