import type { Pool, PoolClient } from "pg";
import { SetupFault } from "./postgres-faults.js";

/** The statement at index N takes a database from format version N to N + 1. Add to the end, and never edit. */
const migrations = [
  `CREATE TABLE sidecall_sessions (
     id text COLLATE "C" PRIMARY KEY,
     seq integer NOT NULL,
     compacted_seq integer NOT NULL DEFAULT 0,
     head_seq integer NOT NULL,
     head bytea NOT NULL,
     wake_time float8,
     active_time float8
   ) WITH (fillfactor = 70);
   CREATE INDEX ON sidecall_sessions (wake_time) WHERE wake_time IS NOT NULL;
   CREATE INDEX ON sidecall_sessions (active_time) WHERE active_time IS NOT NULL;
   CREATE TABLE sidecall_entries (session text COLLATE "C", seq integer, bytes bytea NOT NULL, PRIMARY KEY (session, seq));
   CREATE TABLE sidecall_items (session text COLLATE "C", id integer, bytes bytea NOT NULL, PRIMARY KEY (session, id));
   CREATE TABLE sidecall_requests (
     session text COLLATE "C", id text COLLATE "C", last_item_id integer NOT NULL, PRIMARY KEY (session, id)
   );
   -- Kept for each session, so that deleting one never has to ask whether another node is about to use its setup.
   CREATE TABLE sidecall_setups (session text COLLATE "C", hash bytea, bytes bytea NOT NULL, PRIMARY KEY (session, hash));
   CREATE TABLE sidecall_listings (
     session text COLLATE "C" PRIMARY KEY, tenant_id text NOT NULL, user_id text NOT NULL, agent text NOT NULL,
     title text NOT NULL, run_state integer NOT NULL, rating integer NOT NULL, update_time float8 NOT NULL
   );
   CREATE INDEX ON sidecall_listings (user_id, tenant_id, update_time);
   -- Wide, so that a filter which matches few sessions reads only this index.
   CREATE INDEX ON sidecall_listings (update_time, session, tenant_id, agent, run_state, rating);
   CREATE TABLE sidecall_attachments (
     session text COLLATE "C", id text COLLATE "C", expire_time float8, name text NOT NULL, media_type text NOT NULL,
     bytes bytea NOT NULL, PRIMARY KEY (session, id)
   );
   CREATE INDEX ON sidecall_attachments (expire_time) WHERE expire_time IS NOT NULL;
   CREATE TABLE sidecall_keys (
     id text COLLATE "C" PRIMARY KEY, hash bytea NOT NULL UNIQUE, kind text NOT NULL, tenant_id text NOT NULL,
     name text NOT NULL, agents text NOT NULL, origins text NOT NULL, create_time float8 NOT NULL, revoke_time float8
   );
   CREATE INDEX ON sidecall_keys (revoke_time) WHERE revoke_time IS NOT NULL;
   CREATE TABLE sidecall_counters (
     name text COLLATE "C", expire_time float8, amount float8 NOT NULL, PRIMARY KEY (name, expire_time)
   ) WITH (fillfactor = 70);
   CREATE TABLE sidecall_tallies (
     hour integer, tenant_id text, agent text, measure text, tool text, count float8 NOT NULL, total float8 NOT NULL,
     highest float8 NOT NULL, PRIMARY KEY (hour, tenant_id, agent, measure, tool)
   ) WITH (fillfactor = 70);`,
  // It rewrites no row, so it is quick however big the tables are.
  `-- A table in a publication cannot be updated unless it has a key.
   ALTER TABLE sidecall_format ADD PRIMARY KEY (version), ADD COLUMN guarded oid;
   ALTER TABLE sidecall_attachments ADD COLUMN size integer, ADD COLUMN tenant_id text, ADD COLUMN user_id text;
   CREATE INDEX ON sidecall_attachments (user_id, tenant_id) WHERE expire_time IS NOT NULL;
   CREATE TABLE sidecall_attachment_parts (
     session text COLLATE "C", id text COLLATE "C", start integer, bytes bytea NOT NULL, PRIMARY KEY (session, id, start),
     FOREIGN KEY (session, id) REFERENCES sidecall_attachments ON DELETE CASCADE
   );
   -- Photos and PDFs are compressed already.
   ALTER TABLE sidecall_attachment_parts ALTER bytes SET STORAGE EXTERNAL;
   ALTER TABLE sidecall_keys ADD COLUMN access text NOT NULL DEFAULT '';
   ALTER TABLE sidecall_listings ADD COLUMN change_time float8 NOT NULL DEFAULT 0;
   ALTER TABLE sidecall_listings ADD COLUMN unread_cursor integer NOT NULL DEFAULT 0;
   ALTER TABLE sidecall_listings ADD COLUMN handoff_state integer NOT NULL DEFAULT 0;
   ALTER TABLE sidecall_listings ADD COLUMN handoff_time float8 NOT NULL DEFAULT 0;
   ALTER TABLE sidecall_listings ADD COLUMN handoff text NOT NULL DEFAULT '';
   ALTER TABLE sidecall_listings ADD COLUMN awaits_reply integer NOT NULL DEFAULT 0;
   ALTER TABLE sidecall_listings ADD COLUMN parent text NOT NULL DEFAULT '';
   CREATE INDEX ON sidecall_listings (parent) WHERE parent <> '';
   CREATE INDEX ON sidecall_listings (change_time) WHERE change_time > 0;
   CREATE INDEX ON sidecall_listings (user_id, tenant_id, update_time) WHERE unread_cursor > 0;
   CREATE INDEX ON sidecall_listings (handoff_time, session) WHERE handoff_time > 0;
   CREATE TABLE sidecall_user_states (
     user_id text, tenant_id text, name text, version integer NOT NULL, update_time float8 NOT NULL, bytes bytea NOT NULL,
     PRIMARY KEY (user_id, tenant_id, name)
   );
   CREATE TABLE sidecall_grants (
     user_id text, tenant_id text, id text COLLATE "C", bytes bytea NOT NULL, PRIMARY KEY (user_id, tenant_id, id)
   );
   CREATE TABLE sidecall_search_rows (
     session text COLLATE "C", id integer, time float8 NOT NULL, terms text COLLATE "C" NOT NULL, PRIMARY KEY (session, id)
   );
   CREATE INDEX ON sidecall_search_rows (time);
   CREATE INDEX ON sidecall_search_rows USING gin (array_to_tsvector(string_to_array(btrim(terms), ' ')))
     WITH (gin_pending_list_limit = 256);
   CREATE TABLE sidecall_unindexed (after text COLLATE "C" PRIMARY KEY);
   INSERT INTO sidecall_unindexed SELECT '' WHERE EXISTS (SELECT FROM sidecall_listings);
   CREATE TABLE sidecall_erasures (session text COLLATE "C" PRIMARY KEY);
   CREATE TABLE sidecall_removed_items (session text COLLATE "C", id integer, PRIMARY KEY (session, id));
   -- An event waits below zero, in its order of arrival, until a reader gives it its position.
   CREATE TABLE sidecall_events (
     position bigint PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY (MINVALUE -9000000000000000000 MAXVALUE -1),
     session text COLLATE "C" NOT NULL, tenant_id text NOT NULL, lasting boolean NOT NULL, bytes bytea NOT NULL
   );
   CREATE INDEX ON sidecall_events (session) WHERE NOT lasting;
   CREATE TABLE sidecall_feed (id boolean PRIMARY KEY, last bigint NOT NULL, expired bigint NOT NULL);
   INSERT INTO sidecall_feed VALUES (true, 0, 0);
   CREATE TABLE sidecall_consumers (
     name text PRIMARY KEY, position bigint NOT NULL, attempts integer NOT NULL, holder text NOT NULL,
     busy_until float8 NOT NULL
   );
   CREATE TABLE sidecall_set_aside (consumer text, position bigint, PRIMARY KEY (consumer, position));`,
];

/** "SCal", for the lock that lets one of several starting nodes migrate. */
const migrationLock = 0x5343616c;

// ALTER DEFAULT PRIVILEGES hands each new table to other roles, and some hosts serve those roles over HTTP. This
// takes that back, once for each set of tables: `guarded` stops matching when a restore has made them anew.
const revokeDefaultGrants = `
  DO $$ DECLARE given record; BEGIN
    IF (SELECT guarded FROM sidecall_format) = 'sidecall_format'::regclass THEN RETURN; END IF;
    FOR given IN
      SELECT DISTINCT own.oid::regclass AS name, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
      FROM pg_class AS own JOIN pg_default_acl ON defaclrole = relowner AND defaclnamespace IN (0, relnamespace),
        aclexplode(defaclacl)
      WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'sidecall_format'::regclass)
        AND relname LIKE 'sidecall\\_%' AND relkind IN ('r', 'S') AND defaclobjtype IN ('r', 'S')
        AND grantee <> relowner AND pg_has_role(relowner, 'USAGE')
    LOOP
      EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', given.name, given.role);
    END LOOP;
    UPDATE sidecall_format SET guarded = 'sidecall_format'::regclass;
  END $$`;

/** Makes or migrates the tables, in one transaction. */
export async function migrate(pool: Pool): Promise<void> {
  const client = await pool.connect();
  // A connection that breaks fails its next query, which is where that is handled.
  client.on("error", () => {});
  try {
    // Whatever the default level is, a node that has waited for the lock must see what the one before it did.
    await client.query(`BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(${migrationLock})`);
    if (!(await hasTables(client))) await client.query("CREATE TABLE sidecall_format AS SELECT 0 AS version");
    const { version } = (await client.query("SELECT version FROM sidecall_format")).rows[0];
    if (version > migrations.length) {
      throw new SetupFault(
        `it has format ${version}, and this version reads up to ${migrations.length}. Upgrade Sidecall`,
      );
    }
    for (const migration of migrations.slice(version)) await client.query(migration);
    if (version < migrations.length) await client.query("UPDATE sidecall_format SET version = $1", [migrations.length]);
    await client.query(revokeDefaultGrants);
    await client.query("COMMIT");
  } finally {
    // Closing the connection rolls back whatever did not commit.
    client.release(true);
  }
}

export async function hasTables(database: Pool | PoolClient): Promise<boolean> {
  return (await database.query("SELECT to_regclass('sidecall_format') AS name")).rows[0].name !== null;
}
