import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { exportText } from "../replay/export.js";
import { openStore } from "../store/open.js";
import { configFlags, configHelp, loadConfig } from "./config.js";
import { UsageError } from "./usage-error.js";

export const exportHelp = `sidecall export SESSION_ID [--unmasked] [--config FILE] [--db FILE] > session.jsonl

  --unmasked        Keep the payloads of sensitive tools, without which their calls cannot be replayed.
${configHelp}

Writes the session's log and files to standard output, as lines of ProtoJSON. With --db, no config is needed.`;

export async function exportSession(args: string[]): Promise<void> {
  const options = { ...configFlags, unmasked: { type: "boolean" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [sessionId] = positionals;
  if (!sessionId || positionals.length > 1) throw new UsageError("Give one session's id.");
  const { database = "sidecall.db" } = values.db && !values.config ? { database: values.db } : await loadConfig(values);
  if (!database.includes("://") && !existsSync(database)) throw new Error(`There is no ${resolve(database)}.`);
  const store = openStore(database);
  try {
    await store.ready();
    process.stdout.write(await exportText(store, sessionId, values));
  } finally {
    await store.close();
  }
}
