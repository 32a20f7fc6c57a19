import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { backUp } from "../store/backup.js";
import { configFlags, configHelp } from "./config.js";
import { checkExists, findDatabase } from "./database.js";
import { UsageError } from "./usage-error.js";

export const backupHelp = `sidecall backup FILE [--config FILE] [--db FILE]

${configHelp}

Copies the database, as it is at one moment, to a new file, while servers go on using it. With --db, no config is needed.
A copy of SQLite is a database itself. A copy of PostgreSQL is made by pg_dump, and read by pg_restore.`;

export async function backup(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options: configFlags, allowPositionals: true });
  const [file] = positionals;
  if (!file || positionals.length > 1) throw new UsageError("Give the path of one new file.");
  const target = resolve(file);
  const { database = "sidecall.db" } = await findDatabase(values);
  if (typeof database !== "string") throw new UsageError("The config has a pool. Give its URL with --db.");
  await checkExists(database);
  await backUp(database, target);
  console.log(`Wrote ${target}`);
}
