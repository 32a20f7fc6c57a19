import { parseArgs } from "node:util";
import { exportText } from "../replay/export.js";
import { configFlags, configHelp } from "./config.js";
import { checkExists, findDatabase, withStore } from "./database.js";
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
  const { database } = await findDatabase(values);
  await checkExists(database);
  process.stdout.write(await withStore(database, (store) => exportText(store, sessionId, values)));
}
