import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { isPostgresUrl } from "./open.js";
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
    await rm(partial, { force: true });
  }
}

async function dump(database: string, target: string): Promise<void> {
  // Other users of a machine can read a command line, so the password goes in the environment.
  const [, start, password, rest] = /^(\w+:\/\/[^:/@]*):([^/]*)(@.*)$/s.exec(database) ?? [];
  const env = { ...process.env, ...(password && { PGPASSWORD: decodeURIComponent(password) }) };
  // These are the pg package's own ways of writing a space, and of saying not to check the certificate.
  const url = (start ? `${start}${rest}` : database)
    .replace(/\?.*/s, (query) => query.replaceAll("+", "%20"))
    .replace("sslmode=no-verify", "sslmode=require");
  const flags = ["--format=custom", "--no-owner", "--no-privileges", "--no-password", "--table=sidecall_*"];
  await promisify(execFile)("pg_dump", [...flags, `--file=${target}`, `--dbname=${url}`], { env }).catch((error) => {
    if (error.code === "ENOENT") throw new Error("pg_dump is not on PATH. Install PostgreSQL's client programs.");
    throw new Error(String(error.stderr).trim() || "pg_dump failed.");
  });
}
