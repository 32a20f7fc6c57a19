import { createPostgresStore } from "./postgres.js";
import { createSqliteStore } from "./sqlite.js";
import type { Store } from "./store.js";

/** Each of these marks a host whose disk does not last. */
const serverlessMarks = ["VERCEL", "NETLIFY", "AWS_LAMBDA_FUNCTION_NAME", "K_SERVICE"];

export function openStore(database: string | undefined): Store {
  if (database && /^postgres(ql)?:\/\//i.test(database)) return createPostgresStore(database);
  if (database === "" || (database && /^[a-z][a-z0-9+]+:\/\//i.test(database))) {
    throw new Error("`database` must be the path of a SQLite file, or a postgres:// URL.");
  }
  const mark = serverlessMarks.find((name) => process.env[name]);
  if (!database && mark)
    throw new Error(`${mark} is set, so a file here would not last. Set \`database\` to a postgres:// URL.`);
  return createSqliteStore(database ?? "sidecall.db");
}
