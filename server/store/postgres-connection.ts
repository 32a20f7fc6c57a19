import { setTimeout as delay } from "node:timers/promises";
import type { Client, ClientBase, Pool, PoolConfig, QueryConfig } from "pg";
import { explain, isPassing, SetupFault, unusable } from "./postgres-faults.js";
import { migrate } from "./postgres-format.js";
import type { PostgresPool } from "./postgres-pool.js";
import { fullAdvice, StoreFull, StoreUnreachable } from "./store.js";

const queryTimeout = { query_timeout: 10_000 };
/** PostgreSQL tells of a full disk only by refusing a write. `ready` repeats that for this long. */
const fullMs = 30_000;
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
  /** Keeps listening through outages, and what was sent during one is lost. Resolves only if a pooler rules that out. */
  listen(channel: string, onPayload: (payload: string) => void): Promise<void>;
  close(): Promise<void>;
}

/** A pool that is given stays the app's own, to close. */
export function connect(database: string | PostgresPool): Connection {
  const pool = typeof database === "string" ? createPool(database) : Promise.resolve(database as Pool);
  const closed = new AbortController();
  let migrated: Promise<Pool> | undefined;
  let listener: Client | undefined;
  let outageStart: number | undefined;
  let outageEnd = -Infinity;
  let fullAt = -Infinity;
  pool.catch(ignore);

  function noteAnswer(): void {
    if (outageStart !== undefined && performance.now() - outageStart > momentMs) outageEnd = performance.now();
    outageStart = undefined;
  }

  function open(): Promise<Pool> {
    migrated ??= pool.then(migrate).then(
      () => pool,
      (error) => {
        migrated = undefined;
        throw error;
      },
    );
    return migrated;
  }

  async function query<Row>(text: string, values: unknown[]): Promise<Row[]> {
    // The app's pool would let a closed server go on writing.
    if (closed.signal.aborted) throw new Error("the store is closed");
    const config: QueryConfig = { text, values, ...queryTimeout };
    return (await (await open()).query(config)).rows;
  }

  /** Listens until the connection ends, and says whether another is worth trying. */
  async function listenOnce(channel: string, onPayload: (payload: string) => void): Promise<boolean> {
    const { Client, options } = (await pool) as Pool & { Client: new (config: PoolConfig) => Client };
    if (closed.signal.aborted) return false;
    // Not one of the pool's, which may have none to spare.
    const client = new Client(options)
      .on("error", ignore)
      .on("notification", ({ payload }) => onPayload(payload ?? ""));
    listener = client;
    const ended = new Promise((resolve) => client.once("end", resolve));
    try {
      await client.connect();
      // A pooler may lend the connection to others. PgBouncer then drops each notification, with a line in its log.
      if (await isPooled(client)) return false;
      await client.query(`LISTEN ${channel}`);
      await ended;
    } catch {
      // Queries meet the same fault, and have somewhere to report it.
    } finally {
      client.end().catch(ignore);
    }
    return true;
  }

  return {
    async ready() {
      await query("SELECT", []).catch((cause) => {
        throw unusable(cause);
      });
      if (Date.now() < fullAt + fullMs)
        throw new StoreFull(`The disk of the PostgreSQL database is full. ${fullAdvice}`);
    },
    query,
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
            if (code !== "53100") throw cause;
            fullAt = Date.now();
            throw new StoreFull("the disk is full", { cause });
          }
          outageStart ??= start;
          if (performance.now() > Math.min(firstTry, outageStart) + outageMs || closed.signal.aborted)
            throw new StoreUnreachable(explain(cause), { cause });
          await delay(retryPauseMs);
        }
      }
    },
    msSinceOutage: () => performance.now() - outageEnd,
    async listen(channel, onPayload) {
      while (await listenOnce(channel, onPayload)) await delay(1_000, undefined, { signal: closed.signal });
      closed.signal.throwIfAborted();
    },
    async close() {
      closed.abort();
      await Promise.allSettled([listener?.end(), typeof database === "string" && pool.then((own) => own.end())]);
    },
  };
}

/** A connection that breaks while idle fails its next query, which is where that is handled. */
function ignore(): void {}

/** A pooler makes up the process id that it gives a client. */
export async function isPooled(client: ClientBase & { processID?: number }): Promise<boolean> {
  const [{ pid }] = (await client.query("SELECT pg_backend_pid() AS pid")).rows;
  return pid !== client.processID;
}

export async function createPool(connectionString: string): Promise<Pool> {
  // The comment keeps bundlers from demanding `pg` of apps that use SQLite.
  const { Pool } = await import(/* webpackIgnore: true */ "pg").catch((cause) => {
    throw new SetupFault("the pg package is not installed. Run `npm install pg`", { cause });
  });
  return new Pool({ connectionString, keepAlive: true, connectionTimeoutMillis: 5_000, ...queryTimeout }).on(
    "error",
    ignore,
  );
}
