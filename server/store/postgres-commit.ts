import { listingColumns } from "./listings.js";
import type { Append } from "./store.js";

// One statement, so that a commit is one round trip, and a node that freezes holds no lock. Rows are locked
// in order of id, so that two nodes' batches cannot deadlock.
const core = `
  WITH given AS (
    SELECT * FROM unnest($1::text[], $2::int[], $3::bytea[], $4::bytea[], $5::float8[], $6::float8[], $7::int[], $8::bool[])
      AS given (id, seq, bytes, head, wake_time, active_time, through, erases)
  ), next AS (
    SELECT given.*, compacted_seq FROM given JOIN sidecall_sessions AS old USING (id)
    WHERE old.id = ANY ($1) AND old.seq = given.seq - 1 ORDER BY old.id FOR UPDATE OF old
  ), advanced AS (
    UPDATE sidecall_sessions AS old SET
      seq = next.seq,
      compacted_seq = CASE WHEN erases THEN next.seq ELSE coalesce(through, old.compacted_seq) END,
      head = coalesce(next.head, old.head),
      head_seq = CASE WHEN next.head IS NULL THEN old.head_seq ELSE next.seq END,
      wake_time = CASE WHEN next.head IS NULL THEN old.wake_time ELSE next.wake_time END,
      active_time = CASE WHEN next.head IS NULL THEN old.active_time ELSE next.active_time END
    FROM next WHERE old.id = ANY ($1) AND old.id = next.id RETURNING old.id
  ), created AS (
    INSERT INTO sidecall_sessions (id, seq, compacted_seq, head_seq, head, wake_time, active_time)
    SELECT id, 1, erases::int, 1, head, wake_time, active_time FROM given WHERE seq = 1
    ORDER BY id ON CONFLICT DO NOTHING RETURNING id
  ), taken AS (
    SELECT id FROM advanced UNION ALL SELECT id FROM created
  ), entries AS (
    INSERT INTO sidecall_entries SELECT id, seq, bytes FROM given JOIN taken USING (id) WHERE NOT erases
  )`;

/** The clauses that write a batch, and their values. The last part of the statement may read `taken`. */
export function commitClauses(appends: Append[]): { clauses: string; values: unknown[][] } {
  const column = (pick: (append: Append) => unknown): unknown[] => appends.map((append) => pick(append) ?? null);
  const values = [
    column((each) => each.sessionId),
    column((each) => each.cursor),
    column((each) => each.bytes),
    column((each) => each.checkpoint?.head),
    column((each) => each.checkpoint?.wakeTime),
    column((each) => each.checkpoint?.activeTime),
    column((each) => each.compacted?.through),
    column((each) => each.erases ?? false),
  ];
  const parts = extraParts(appends, (type, list) => `$${values.push(list)}::${type}[]`);
  return { clauses: [core, ...parts].join(), values };
}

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
  /** `statement` is given a query for the rows of the appends that were taken, each led by its session. */
  const part = (types: string[], rowsOf: (append: Append) => unknown[][], statement: (rows: string) => string) => {
    const rows = appends.flatMap((append) => rowsOf(append).map((row) => [append.sessionId, ...row]));
    if (rows.length === 0) return;
    const query = `SELECT added.* FROM ${table(["text", ...types], rows)} AS added (session) JOIN taken ON taken.id = session`;
    parts.push(`part_${parts.length} AS (${statement(query)})`);
  };
  part(
    ["int", "bytea"],
    ({ checkpoint }) => checkpoint?.finishedItems.map(({ id, bytes }) => [id, bytes]) ?? [],
    (rows) => `INSERT INTO sidecall_items ${rows} ON CONFLICT (session, id) DO UPDATE SET bytes = excluded.bytes`,
  );
  part(
    ["int", "float8", "text"],
    ({ searchRows = [] }) => searchRows.map(({ itemId, time, terms }) => [itemId, time, terms]),
    (rows) => `INSERT INTO sidecall_search_rows ${rows} ON CONFLICT (session, id) DO UPDATE SET terms = excluded.terms`,
  );
  part(
    ["int"],
    ({ removedItemIds = [] }) => removedItemIds.map((id) => [id]),
    (rows) => `INSERT INTO sidecall_removed_items ${rows} ON CONFLICT DO NOTHING`,
  );
  part(
    ["text", "int"],
    ({ request }) => (request ? [[request.id, request.lastItemId]] : []),
    (rows) => `INSERT INTO sidecall_requests ${rows}`,
  );
  part(
    ["bytea", "bytea"],
    ({ setup }) => (setup ? [[setup.hash, setup.bytes]] : []),
    (rows) => `INSERT INTO sidecall_setups ${rows} ON CONFLICT DO NOTHING`,
  );
  part(
    listingColumns.map(({ type }) => type),
    ({ listing }) => (listing ? [listingColumns.map(({ field }) => listing[field])] : []),
    (rows) => `INSERT INTO sidecall_listings ${rows} ON CONFLICT (session)
      DO UPDATE SET ${listingColumns.map(({ name }) => `${name} = excluded.${name}`)}`,
  );
  part(
    ["text", "text", "text", "bytea"],
    ({ grant }) => (grant ? [[grant.userId, grant.tenantId, grant.id, grant.bytes]] : []),
    (rows) => `INSERT INTO sidecall_grants SELECT user_id, tenant_id, id, bytes
      FROM (${rows}) AS given_grant (session, user_id, tenant_id, id, bytes) ORDER BY 1, 2, 3 ON CONFLICT DO NOTHING`,
  );
  part(
    ["text"],
    ({ sentAttachmentIds = [] }) => sentAttachmentIds.map((id) => [id]),
    (rows) => `UPDATE sidecall_attachments SET expire_time = NULL WHERE (session, id) IN (${rows})`,
  );
  if (appends.some(({ compacted }) => compacted)) {
    const kept = appends.flatMap(({ sessionId, compacted }) =>
      (compacted?.entries ?? []).map(({ cursor, bytes }) => [sessionId, cursor, bytes]),
    );
    parts.push(
      `kept AS (SELECT * FROM ${table(["text", "int", "bytea"], kept)} AS kept (session, seq, bytes))`,
      `rewritten AS (
        UPDATE sidecall_entries AS old SET bytes = kept.bytes FROM kept JOIN next ON next.id = kept.session
        WHERE (old.session, old.seq) = (kept.session, kept.seq))`,
      `merged AS (
        DELETE FROM sidecall_entries AS old USING next WHERE old.session = next.id
        AND old.seq > compacted_seq AND old.seq <= through
        AND NOT EXISTS (SELECT FROM kept WHERE (kept.session, kept.seq) = (old.session, old.seq)))`,
    );
  }
  part(
    ["int", "text", "bool", "bytea"],
    ({ events = [] }) => events.map(({ tenantId, lasting, bytes }, index) => [index, tenantId, lasting, bytes]),
    (rows) => `INSERT INTO sidecall_events (session, tenant_id, lasting, bytes)
      SELECT session, tenant_id, lasting, bytes FROM (${rows}) AS event (session, place, tenant_id, lasting, bytes)
      ORDER BY place`,
  );
  if (appends.some(({ erases }) => erases)) {
    parts.push(
      "unlisted AS (DELETE FROM sidecall_listings USING next WHERE erases AND session = next.id)",
      "erased AS (INSERT INTO sidecall_erasures SELECT id FROM given JOIN taken USING (id) WHERE erases ON CONFLICT DO NOTHING)",
    );
  }
  return parts;
}
