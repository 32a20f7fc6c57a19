import { createPostgresStore } from "./postgres.js";
import type { PostgresPool } from "./postgres-pool.js";
import { createSqliteStore } from "./sqlite.js";
import type { Store } from "./store.js";

/** Each of these marks a host whose disk does not last. */
const serverlessMarks = ["VERCEL", "NETLIFY", "AWS_LAMBDA_FUNCTION_NAME", "K_SERVICE"];

/** The path of a SQLite file, a postgres:// URL, or the app's own pool. */
export type Database = string | PostgresPool;

export function isPostgresUrl(database: string | undefined): boolean {
  return /^postgres(ql)?:\/\//i.test(database ?? "");
}

export function openStore(database: Database | undefined): Store {
  if (database && typeof database === "object" && "totalCount" in database) return createPostgresStore(database);
  if (typeof database === "string" && isPostgresUrl(database)) return createPostgresStore(database);
  if ((typeof database === "object" && database) || database === "" || /^[a-z][a-z0-9+]+:\/\//i.test(database ?? "")) {
    throw new Error("`database` must be the path of a SQLite file, a postgres:// URL, or a Pool of the pg package.");
  }
  const mark = serverlessMarks.find((name) => process.env[name]);
  if (!database && mark)
    throw new Error(`${mark} is set, so a file here would not last. Set \`database\` to a postgres:// URL.`);
  return createSqliteStore(database ?? "sidecall.db");
}
