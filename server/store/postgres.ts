import { randomBytes } from "node:crypto";
import { batched } from "./batch.js";
import { connect } from "./postgres-connection.js";
import type { Append, Store, StoredEntry } from "./store.js";

const channel = "sidecall";
/** A notification only hurries a reader. Every session in use is looked at this often anyway. */
const recheckMs = 3_000;
/** A notification's payload holds under 8,000 bytes. */
const idsInNotification = 200;

// One statement, so that a commit is one round trip, and a node that freezes holds no lock. Rows are locked
// in order of id, so that two nodes' batches cannot deadlock.
const commitStatement = `
  WITH given AS (
    SELECT * FROM unnest($1::text[], $2::int[], $3::bytea[], $4::bytea[], $5::float8[], $6::float8[], $7::bool[], $8::bool[])
      AS given (id, seq, bytes, head, wake_time, active_time, compacts, erases)
  ), next AS (
    SELECT given.*, compacted_seq FROM given JOIN sidecall_sessions AS old USING (id)
    WHERE old.id = ANY ($1) AND old.seq = given.seq - 1 ORDER BY old.id FOR UPDATE OF old
  ), advanced AS (
    UPDATE sidecall_sessions AS old SET
      seq = next.seq,
      compacted_seq = CASE WHEN erases THEN next.seq WHEN compacts THEN old.seq ELSE old.compacted_seq END,
      head = coalesce(next.head, old.head),
      head_seq = CASE WHEN next.head IS NULL THEN old.head_seq ELSE next.seq END,
      wake_time = CASE WHEN next.head IS NULL THEN old.wake_time ELSE next.wake_time END,
      active_time = CASE WHEN next.head IS NULL THEN old.active_time ELSE next.active_time END
    FROM next WHERE old.id = ANY ($1) AND old.id = next.id RETURNING old.id
  ), created AS (
    INSERT INTO sidecall_sessions (id, seq, head_seq, head, wake_time, active_time)
    SELECT id, 1, 1, head, wake_time, active_time FROM given WHERE seq = 1 ORDER BY id ON CONFLICT DO NOTHING RETURNING id
  ), taken AS (
    SELECT id FROM advanced UNION ALL SELECT id FROM created
  ), entries AS (
    INSERT INTO sidecall_entries SELECT id, seq, bytes FROM given JOIN taken USING (id) WHERE NOT erases
  )`;

/** Each part joins the statement only if the batch has work for it, since planning one costs more than streaming does. */
function extraParts(appends: Append[], bind: (type: string, values: unknown[]) => string): string[] {
  const parts: string[] = [];
  const table = (types: string[], rows: unknown[][]): string =>
    `unnest(${types.map((type, column) =>
      bind(
        type,
        rows.map((row) => row[column]),
      ),
    )})`;
  const insert = (name: string, types: string[], rowsOf: (append: Append) => unknown[][]): void => {
    const rows = appends.flatMap((append) => rowsOf(append).map((row) => [append.sessionId, ...row]));
    if (rows.length === 0) return;
    parts.push(`${name} AS (
      INSERT INTO sidecall_${name} SELECT added.* FROM ${table(["text", ...types], rows)} AS added (session)
      JOIN taken ON taken.id = session ${name === "setups" ? "ON CONFLICT DO NOTHING" : ""})`);
  };
  insert(
    "items",
    ["int", "bytea"],
    ({ checkpoint }) => checkpoint?.finishedItems.map(({ id, bytes }) => [id, bytes]) ?? [],
  );
  insert("requests", ["text", "int"], ({ request }) => (request ? [[request.id, request.lastItemId]] : []));
  insert("setups", ["bytea", "bytea"], ({ setup }) => (setup ? [[setup.hash, setup.bytes]] : []));
  if (appends.some(({ compacted }) => compacted)) {
    const kept = appends.flatMap(({ sessionId, compacted = [] }) =>
      compacted.map(({ seq, bytes }) => [sessionId, seq, bytes]),
    );
    parts.push(
      `kept AS (SELECT * FROM ${table(["text", "int", "bytea"], kept)} AS kept (session, seq, bytes))`,
      `rewritten AS (
        UPDATE sidecall_entries AS old SET bytes = kept.bytes FROM kept JOIN next ON next.id = kept.session
        WHERE (old.session, old.seq) = (kept.session, kept.seq))`,
      `merged AS (
        DELETE FROM sidecall_entries AS old USING next WHERE compacts AND old.session = next.id AND old.seq > compacted_seq
        AND NOT EXISTS (SELECT FROM kept WHERE (kept.session, kept.seq) = (old.session, old.seq)))`,
    );
  }
  for (const name of appends.some(({ erases }) => erases) ? ["entries", "items", "requests", "setups"] : []) {
    parts.push(`erased_${name} AS (DELETE FROM sidecall_${name} USING next WHERE erases AND session = next.id)`);
  }
  return parts;
}

/** A store for any number of nodes. It connects on first use. */
export function createPostgresStore(url: string): Store {
  const connection = connect(url);
  const nodeId = randomBytes(6).toString("hex");
  const query = <Row>(text: string, ...values: unknown[]): Promise<Row[]> =>
    connection.persistently(() => connection.query<Row>(text, values));
  const idsOf = (rows: { id: string }[]): string[] => rows.map(({ id }) => id);
  let recheck: NodeJS.Timeout | undefined;

  async function write(appends: Append[], isRepeat: boolean): Promise<boolean[]> {
    const column = (pick: (append: Append) => unknown): unknown[] => appends.map((append) => pick(append) ?? null);
    const values = [
      column((each) => each.sessionId),
      column((each) => each.seq),
      column((each) => each.bytes),
      column((each) => each.checkpoint?.head),
      column((each) => each.checkpoint?.wakeTime),
      column((each) => each.checkpoint?.activeTime),
      column((each) => each.compacted !== undefined),
      column((each) => each.erases ?? false),
    ];
    const parts = extraParts(appends, (type, list) => `$${values.push(list)}::${type}[]`);
    const groups = await connection.query<{ ids: string[] }>(
      `${[commitStatement, ...parts]}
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
  const entriesAfter = batched(async (asked: { id: string; after: number }[]) => {
    const rows = await query<StoredEntry & { place: number }>(
      `SELECT place::int, entry.seq, entry.bytes FROM unnest($1::text[], $2::int[]) WITH ORDINALITY AS asked (id, after, place)
       JOIN sidecall_sessions AS known ON known.id = asked.id AND compacted_seq <= after
       LEFT JOIN LATERAL (
         SELECT seq, bytes FROM sidecall_entries WHERE known.seq > after AND session = asked.id AND seq > after ORDER BY seq
       ) AS entry ON true ORDER BY place, entry.seq`,
      asked.map(({ id }) => id),
      asked.map(({ after }) => after),
    );
    const lists: (StoredEntry[] | undefined)[] = asked.map(() => undefined);
    for (const { place, seq, bytes } of rows) {
      lists[place - 1] ??= [];
      if (bytes) lists[place - 1]?.push({ seq, bytes });
    }
    return lists;
  });

  return {
    ready: connection.ready,
    commit: (appends) => connection.persistently((isRepeat) => write(appends, isRepeat)),
    async load(id) {
      const [head, ...tail] = await query<StoredEntry>(
        `SELECT head_seq AS seq, head AS bytes FROM sidecall_sessions WHERE id = $1 UNION ALL
         SELECT seq, bytes FROM sidecall_entries
         WHERE session = $1 AND seq > (SELECT head_seq FROM sidecall_sessions WHERE id = $1) ORDER BY seq`,
        id,
      );
      return head && { head, tail };
    },
    entriesAfter: (id, after) => entriesAfter({ id, after: Math.min(after, maxInteger) }),
    uncompactedEntries: (id) =>
      query(
        `SELECT seq, bytes FROM sidecall_entries
         WHERE session = $1 AND seq > (SELECT compacted_seq FROM sidecall_sessions WHERE id = $1) ORDER BY seq`,
        id,
      ),
    async finishedItems(id, { from = 0, before = Infinity, limit }) {
      const rows = await query<{ bytes: Uint8Array }>(
        "SELECT bytes FROM sidecall_items WHERE session = $1 AND id >= $2 AND id < $3 ORDER BY id DESC LIMIT $4",
        id,
        Math.min(from, maxInteger),
        Math.min(before, maxInteger),
        limit ?? null,
      );
      return rows.map(({ bytes }) => bytes).reverse();
    },
    async findRequest(id, requestId) {
      const text = "SELECT last_item_id FROM sidecall_requests WHERE session = $1 AND id = $2";
      return (await query<{ last_item_id: number }>(text, id, requestId))[0]?.last_item_id;
    },
    overdue: (now, limit) =>
      query<{ id: string }>(
        "SELECT id FROM sidecall_sessions WHERE wake_time <= $1 ORDER BY wake_time LIMIT $2",
        now,
        limit,
      ).then(idsOf),
    inactive: (since, limit) =>
      query<{ id: string }>(
        "SELECT id FROM sidecall_sessions WHERE active_time <= $1 ORDER BY active_time LIMIT $2",
        since,
        limit,
      ).then(idsOf),
    async forget(id) {
      await query("DELETE FROM sidecall_sessions WHERE id = $1 AND compacted_seq = seq", id);
    },
    watch(listener) {
      connection.listen(channel, (payload) => {
        const [sender, ...ids] = payload.split(" ");
        if (sender !== nodeId) listener(ids);
      });
      recheck = setInterval(() => listener(undefined), recheckMs).unref();
    },
    close() {
      clearInterval(recheck);
      return connection.close();
    },
  };
}

const maxInteger = 2 ** 31 - 1;
