import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import pg from "pg";
import { inject, onTestFinished } from "vitest";

export const isPostgres = (database) => database.startsWith("postgres");

/** An empty database for one test: a SQLite file, or in the "postgres" project a schema of its own. */
export function temporaryDatabase(server = inject("postgresUrl")) {
  if (!server) {
    const folder = mkdtempSync(join(tmpdir(), "sidecall-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    return join(folder, "test.db");
  }
  const schema = `test_${randomBytes(6).toString("hex")}`;
  // Through psql, since callers need the database at once.
  execFileSync("psql", [server, "--quiet", "--no-psqlrc", "--command", `CREATE SCHEMA ${schema}`]);
  onTestFinished(async () => void (await execute(server, `DROP SCHEMA ${schema} CASCADE`)));
  const url = new URL(server);
  url.searchParams.set("options", `-c search_path=${schema}`);
  return url.href;
}

/** Runs SQL from outside, and gives the rows of a single query. */
export async function execute(database, sql) {
  if (!isPostgres(database)) {
    const db = new Database(database);
    try {
      return /^SELECT/.test(sql) ? db.prepare(sql).all() : void db.exec(sql);
    } finally {
      db.close();
    }
  }
  const client = new pg.Client(database);
  await client.connect();
  return client
    .query(sql)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}

export const tableIn = (database, table) => (isPostgres(database) ? `sidecall_${table}` : table);

export function rowsIn(database, table) {
  return execute(database, `SELECT * FROM ${tableIn(database, table)}`);
}

/** Every stored byte, as text: the rows, and for SQLite the files themselves. */
export async function bytesIn(database) {
  if (!isPostgres(database)) {
    // In another process, since closing a file here would drop this process's locks on it.
    const files = [database, `${database}-wal`].filter(existsSync);
    return execFileSync("cat", files, { encoding: "latin1", maxBuffer: Infinity });
  }
  const tables = await execute(database, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()");
  const rows = [];
  for (const { tablename } of tables) rows.push(...(await execute(database, `SELECT * FROM ${tablename}`)));
  return rows.flatMap(Object.values).map(String).join();
}

/** Copies the sessions as they are now, and gives the function that puts that copy back under any server. */
export async function backUp(database) {
  const shared = ["sessions", "entries", "items", "requests", "setups", "listings"];
  const tables = isPostgres(database) ? shared.map((name) => `sidecall_${name}`) : [...shared, "heads", "setup_uses"];
  const forEach = (statement) => execute(database, `BEGIN; ${tables.map(statement).join("; ")}; COMMIT`);
  await forEach((table) => `CREATE TABLE ${table}_copy AS SELECT * FROM ${table}`);
  return () => forEach((table) => `DELETE FROM ${table}; INSERT INTO ${table} SELECT * FROM ${table}_copy`);
}

/** Makes the database refuse every write to one session, until the returned function is called. */
export async function failWrites(database, sessionId, code = "P0001") {
  const when = `old.id = '${sessionId}'`;
  if (!isPostgres(database)) {
    await execute(
      database,
      `CREATE TRIGGER fault BEFORE UPDATE ON sessions WHEN ${when} BEGIN SELECT raise(ABORT, 'fault'); END`,
    );
    return () => execute(database, "DROP TRIGGER fault");
  }
  await execute(
    database,
    `CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'fault' USING ERRCODE = '${code}'; END $$;
     CREATE TRIGGER fault BEFORE UPDATE ON sidecall_sessions FOR EACH ROW WHEN (${when}) EXECUTE FUNCTION fault()`,
  );
  return () => execute(database, "DROP FUNCTION fault CASCADE");
}
