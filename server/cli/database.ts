import { statSync } from "node:fs";
import { resolve } from "node:path";
import { createKeys, type Keys } from "../access/keys.js";
import { InvalidValue } from "../refusal.js";
import { type Database, isPostgresUrl, openStore } from "../store/open.js";
import { createPool } from "../store/postgres-connection.js";
import { hasTables } from "../store/postgres-format.js";
import { type Store, StoreFull } from "../store/store.js";
import { loadConfig } from "./config.js";
import { UsageError } from "./usage-error.js";

/** The database that the flags lead to, and the config's agents. With only --db, no config is read. */
export async function findDatabase(flags: { config?: string; db?: string }) {
  return flags.db && !flags.config ? { database: flags.db, agents: undefined } : loadConfig(flags);
}

/** Opening a database makes it, so a mistyped one would otherwise pass for an empty one. */
export async function checkExists(database: Database = "sidecall.db"): Promise<void> {
  if (typeof database !== "string") return;
  if (isPostgresUrl(database) && (await lacksTables(database))) {
    throw new Error(
      "That PostgreSQL database has no tables of Sidecall's. Check its name, or start a server on it first.",
    );
  }
  if (database.includes("://")) return;
  const file = statSync(database, { throwIfNoEntry: false });
  if (!file) throw new Error(`There is no ${resolve(database)}.`);
  if (!file.isFile() || file.size === 0) throw new Error(`${resolve(database)} is not a Sidecall database.`);
}

/** False if it cannot tell, since opening the store then explains the fault. */
async function lacksTables(connectionString: string): Promise<boolean> {
  try {
    const pool = await createPool(connectionString);
    return !(await hasTables(pool).finally(() => pool.end()));
  } catch {
    return false;
  }
}

/** A full disk stops no command from starting, since reading and deleting still work. */
export function throwUnlessFull(error: unknown): void {
  if (!(error instanceof StoreFull)) throw error;
}

export async function withStore<Result>(database: Database | undefined, use: (store: Store) => Promise<Result>) {
  const store = openStore(database);
  try {
    await store.ready().catch(throwUnlessFull);
    return await use(store);
  } finally {
    await store.close();
  }
}

export function withKeys<Result>(database: Database | undefined, use: (keys: Keys) => Promise<Result>) {
  return withStore(database, (store) => use(createKeys(store))).catch((error) => {
    throw error instanceof InvalidValue ? new UsageError(error.message) : error;
  });
}
