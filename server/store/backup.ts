import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { isPostgresUrl } from "./open.js";
import { createPool, isPooled } from "./postgres-connection.js";
import { unusable } from "./postgres-faults.js";
import { copySqliteFile } from "./sqlite-file.js";

/** Nothing is at `target` until the copy is whole and synced. On SQLite this blocks, so a server must not call it. */
export async function backUp(database: string, target: string): Promise<void> {
  if (existsSync(target)) throw new Error(`${target} already exists. Give the path of a new file.`);
  await mkdir(dirname(target), { recursive: true });
  const partial = `${target}.${process.pid}.partial`;
  // Conversations are private.
  const file = await open(partial, "w", 0o600);
  try {
    if (isPostgresUrl(database)) await dump(database, partial);
    else copySqliteFile(database, partial);
    await file.sync();
    await rename(partial, target);
  } finally {
    await file.close();
    for (const path of [partial, `${partial}-journal`]) await rm(path, { force: true });
  }
}

async function dump(database: string, target: string): Promise<void> {
  await refusePooler(database);
  const { url, password } = forLibpq(database);
  // Other users of a machine can read a command line, so the password goes in the environment.
  const env = { ...process.env, ...(password && { PGPASSWORD: password }) };
  const flags = ["--format=custom", "--no-owner", "--no-privileges", "--no-password", "--table=sidecall_*"];
  await promisify(execFile)("pg_dump", [...flags, `--file=${target}`, `--dbname=${url}`], { env }).catch((error) => {
    if (error.code === "ENOENT") throw new Error("pg_dump is not on PATH. Install PostgreSQL's client programs.");
    throw new Error(String(error.stderr).trim() || "pg_dump failed.");
  });
}

/** pg_dump empties its connection's `search_path`. Whoever a pooler lent that connection to next would find no tables. */
async function refusePooler(connectionString: string): Promise<void> {
  const pool = await createPool(connectionString);
  try {
    const client = await pool.connect().catch((cause) => {
      throw unusable(cause);
    });
    if (await isPooled(client).finally(() => client.release())) {
      throw new Error(
        "That URL leads to a pooler, whose other clients pg_dump would break. Give PostgreSQL's own URL with --db.",
      );
    }
  } finally {
    await pool.end();
  }
}

/** pg_dump refuses a URL with any parameter that only the pg package, or an ORM, knows. */
const libpqParameter = /^(host|port|user|options|channel_binding|ssl(mode|cert|key|rootcert|negotiation)?)$/;

function forLibpq(database: string): { url: string; password: string } {
  // Not by `new URL`, which refuses the empty host of a Unix socket after a user's name.
  const [, scheme, user, password = "", place, query] =
    /^(\w+:\/\/)(?:([^:/?]*)(?::([^/?]*))?@)?([^?]*)(.*)$/s.exec(database) ?? [];
  const given = new URLSearchParams(query);
  if (given.get("sslmode") === "no-verify") given.set("sslmode", "require");
  const kept = [...given].flatMap(([name, value]) =>
    libpqParameter.test(name) ? `${name}=${encodeURIComponent(value)}` : [],
  );
  return {
    url: `${scheme}${user ? `${user}@` : ""}${place}?${kept.join("&")}`,
    password: given.get("password") ?? decodeURIComponent(password),
  };
}
