import { setTimeout as delay } from "node:timers/promises";
import type { Client, Pool } from "pg";
import { StoreFull, StoreUnreachable } from "./store.js";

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
];

/** "SCal", for the lock that lets one of several starting nodes migrate. */
const migrationLock = 0x5343616c;
const retryPauseMs = 250;
/** How long an outage is ridden out. After that, work fails on its first try, so that none piles up. */
const outageMs = 30_000;
/** Too short for any lease to run out in. */
const momentMs = 3_000;

export interface Connection {
  /** Resolves if the database answers and its tables exist, or rejects saying what to do. It does not wait out an outage. */
  ready(): Promise<void>;
  query<Row>(text: string, values: unknown[]): Promise<Row[]>;
  /** Runs `work` again for as long as the database is out of reach. `isRepeat` means that a try may have landed unseen. */
  persistently<Result>(work: (isRepeat: boolean) => Promise<Result>): Promise<Result>;
  /** How long ago an outage of more than a moment ended. */
  msSinceOutage(): number;
  /** Keeps listening through outages. What was sent during one is lost. */
  listen(channel: string, onPayload: (payload: string) => void): void;
  close(): Promise<void>;
}

export function connect(connectionString: string): Connection {
  const config = { connectionString, connectionTimeoutMillis: 5_000, query_timeout: 10_000, keepAlive: true };
  const driver = loadDriver();
  const pool = driver.then(({ Pool }) => new Pool(config).on("error", ignore));
  const closed = new AbortController();
  let migrated: Promise<Pool> | undefined;
  let listener: Client | undefined;
  let outageStart: number | undefined;
  let outageEnd = -Infinity;
  pool.catch(ignore);

  function noteAnswer(): void {
    if (outageStart !== undefined && performance.now() - outageStart > momentMs) outageEnd = performance.now();
    outageStart = undefined;
  }

  function open(): Promise<Pool> {
    migrated ??= pool.then(migrate).catch((error) => {
      migrated = undefined;
      throw error;
    });
    return migrated;
  }

  return {
    async ready() {
      await open()
        .then((pool) => pool.query("SELECT"))
        .catch((cause) => {
          // The URL is left out, since it holds the password.
          const advice =
            cause instanceof SetupFault
              ? ""
              : " Check its URL, that it is running, and that the user may create tables.";
          throw new Error(`Cannot use the PostgreSQL database: ${cause.message || cause.code}.${advice}`, { cause });
        });
    },
    query: async (text, values) => (await (await open()).query(text, values)).rows,
    async persistently(work) {
      const firstTry = performance.now();
      for (let isRepeat = false; ; isRepeat = true) {
        const start = performance.now();
        try {
          const result = await work(isRepeat);
          noteAnswer();
          return result;
        } catch (cause) {
          const { code = "", severity } = cause as { code?: string; severity?: string };
          // An ERROR is the database's answer, so the statement did nothing. After an outage, an earlier try still may have.
          if (cause instanceof SetupFault || (!isRepeat && severity && !isPassing(code))) {
            throw code === "53100" ? new StoreFull("the disk is full", { cause }) : cause;
          }
          outageStart ??= start;
          if (performance.now() > Math.min(firstTry, outageStart) + outageMs || closed.signal.aborted)
            throw new StoreUnreachable(String(cause), { cause });
          await delay(retryPauseMs);
        }
      }
    },
    msSinceOutage: () => performance.now() - outageEnd,
    listen(channel, onPayload) {
      const session = async (): Promise<void> => {
        const { Client } = await driver;
        if (closed.signal.aborted) return;
        const client = new Client(config)
          .on("error", ignore)
          .on("notification", ({ payload }) => onPayload(payload ?? ""));
        listener = client;
        const ended = new Promise((resolve) => client.once("end", resolve));
        await client
          .connect()
          .then(() => client.query(`LISTEN ${channel}`))
          .catch(() => void client.end().catch(ignore));
        await ended;
      };
      const keepListening = async (): Promise<void> => {
        while (!closed.signal.aborted) {
          await session();
          await delay(1_000, undefined, { signal: closed.signal });
        }
      };
      keepListening().catch(ignore);
    },
    async close() {
      closed.abort();
      await Promise.allSettled([listener?.end(), pool.then((each) => each.end())]);
    },
  };
}

/** Something that no retry will mend. The message says what to do. */
class SetupFault extends Error {}

/** Lost connections, a server that is starting or stopping, too many clients, and deadlocks. */
function isPassing(code: string): boolean {
  return /^(08|57P0|53300|40)/.test(code);
}

/** A connection that breaks while idle fails its next query, which is where that is handled. */
function ignore(): void {}

async function loadDriver(): Promise<typeof import("pg")> {
  try {
    // The comment keeps bundlers from demanding `pg` of apps that use SQLite.
    return await import(/* webpackIgnore: true */ "pg");
  } catch (cause) {
    throw new SetupFault("the pg package is not installed. Run `npm install pg`", { cause });
  }
}

async function migrate(pool: Pool): Promise<Pool> {
  const client = await pool.connect();
  client.on("error", ignore);
  try {
    await client.query(`BEGIN; SELECT pg_advisory_xact_lock(${migrationLock})`);
    const exists = (await client.query("SELECT to_regclass('sidecall_format') AS name")).rows[0].name;
    if (!exists) await client.query("CREATE TABLE sidecall_format AS SELECT 0 AS version");
    const { version } = (await client.query("SELECT version FROM sidecall_format")).rows[0];
    if (version > migrations.length) {
      throw new SetupFault(
        `it has format ${version}, and this version reads up to ${migrations.length}. Upgrade Sidecall`,
      );
    }
    for (const migration of migrations.slice(version)) await client.query(migration);
    if (version < migrations.length) await client.query("UPDATE sidecall_format SET version = $1", [migrations.length]);
    await client.query("COMMIT");
    return pool;
  } finally {
    // Closing the connection rolls back whatever did not commit.
    client.release(true);
  }
}
