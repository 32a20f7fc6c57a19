import { existsSync } from "node:fs";
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { systemClock as clock } from "../clock.js";
import { createReport } from "../diagnostics.js";
import { createJournal } from "../runtime/journal.js";
import type { Store } from "../store/store.js";
import { configFlags, configHelp } from "./config.js";
import { checkExists, findDatabase, withStore } from "./database.js";
import { UsageError } from "./usage-error.js";

const tenantHelp = "  --tenant ID       The user's tenant, if they have one.";

export const exportUserHelp = `sidecall export-user USER_ID [--tenant ID] [--out FOLDER] [--unmasked] [--config FILE] [--db FILE]

${tenantHelp}
  --out FOLDER      A new folder, for conversations.txt and the user's files. Without it, only the text is printed.
  --unmasked        Keep the payloads of sensitive tools.
${configHelp}

Writes all of a user's conversations as text for a person to read. With --db, no config is needed.`;

export const deleteUserHelp = `sidecall delete-user USER_ID [--tenant ID] [--config FILE] [--db FILE]

${tenantHelp}
${configHelp}

Deletes all of a user's sessions and uploads, for good, while servers go on running. With --db, no config is needed.`;

const flags = { ...configFlags, tenant: { type: "string" } } as const;

export async function exportUser(args: string[]): Promise<void> {
  const options = { ...flags, out: { type: "string" }, unmasked: { type: "boolean" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const user = userFrom(positionals, values.tenant);
  const folder = values.out && resolve(values.out);
  // Or one person's data could be sent along with another's.
  if (folder && existsSync(folder)) throw new Error(`${folder} already exists. Give the path of a new folder.`);
  const { exportParts, textPath } = await import("../admin/users.js");
  await withData(values, async (data) => {
    for await (const part of exportParts(data, user, values)) {
      if (!folder) {
        if (typeof part === "string") process.stdout.write(part);
        continue;
      }
      const path = join(folder, typeof part === "string" ? textPath : part.path);
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await (typeof part === "string" ? appendFile(path, part) : writeFile(path, await part.read()));
    }
  });
  if (folder) console.log(`Wrote ${folder}`);
}

export async function deleteUser(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options: flags, allowPositionals: true });
  const user = userFrom(positionals, values.tenant);
  const users = await import("../admin/users.js");
  const { sessionCount, isPurged } = await withData(values, (data) => users.deleteUser(data, user));
  if (sessionCount === 0) console.log("That user has no data. If they should have, check the id and --tenant.");
  else console.log(`Deleted ${sessionCount} session${sessionCount > 1 ? "s" : ""}.`);
  if (!isPurged) console.log("Another process is using the file. A server, or this command, will wipe the rest later.");
}

function userFrom([userId, ...others]: string[], tenantId: string | undefined) {
  if (!userId || others.length > 0) throw new UsageError("Give one user's id.");
  return { userId, tenantId };
}

function dataOf(store: Store) {
  return { clock, store, journal: createJournal(store, createReport(console), () => {}) };
}

async function withData<Result>(
  where: { config?: string; db?: string },
  use: (data: ReturnType<typeof dataOf>) => Promise<Result>,
): Promise<Result> {
  const { database } = await findDatabase(where);
  await checkExists(database);
  return withStore(database, (store) => use(dataOf(store)));
}
