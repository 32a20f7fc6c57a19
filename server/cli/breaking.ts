import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { parseArgs } from "node:util";
import type { User } from "../../sdk/contract/tool.js";
import { entriesOfAgents } from "../breaking/from-agents.js";
import { breakingChanges, type Entry, entriesInSnapshot, isSame, labelOf, snapshotText } from "../breaking/snapshot.js";
import { defaultConfig, loadConfig } from "./config.js";
import { UsageError } from "./usage-error.js";

const defaultSnapshot = "sidecall.contracts.json";

export const breakingHelp = `sidecall breaking [--config FILE] [--against FILE.json] [--user USER] [--update]
       sidecall breaking --against PROTOS [PROTOS]

Lists the changes to tools and widgets that would break a deployed client or weaken consent, and exits with 1 if there
are any. The first form compares a config with a snapshot, and the second compares .proto files.

  --config FILE     A module whose default export has \`agents\`. Defaults to ${defaultConfig}.
  --against FILE    The snapshot. Defaults to ${defaultSnapshot}, beside the config.
  --update          Write the snapshot, which accepts all changes. Commit it.
  --user USER       For agents whose \`tools\` is a function: a user's id, or the user as JSON.

PROTOS is a file from \`buf build -o FILE.binpb\`, a folder, or a git reference such as '.git#branch=main'. The second
defaults to standard input if the first is a file, and else to this folder.`;

export async function breaking(args: string[]): Promise<void> {
  const text = { type: "string" } as const;
  const options = { against: text, config: text, user: text, update: { type: "boolean" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const { config, update, against = join(dirname(config ?? defaultConfig), defaultSnapshot) } = values;
  const user = userOf(values.user);
  const isSnapshot = /\.json$/i.test(against);
  if (positionals.length + Number(config !== undefined) > 1)
    throw new UsageError("Give one config or one set of protos.");
  if (update && !isSnapshot) throw new UsageError("--update writes a snapshot, whose name must end in .json.");
  // Loading a config moves to its folder.
  const snapshotPath = resolve(against);
  const current = (): Promise<Entry[]> =>
    positionals[0] === undefined && (isSnapshot || config)
      ? readConfig(config, user)
      : readProtos(positionals[0] ?? (isBufInput(against) ? "." : undefined));

  if (update) {
    const entries = nonEmpty(await current(), positionals[0] ?? config ?? defaultConfig);
    await writeFile(snapshotPath, snapshotText(entries));
    return console.log(`Wrote ${entries.length} tools and widgets to ${against}.`);
  }
  const before = nonEmpty(await (isSnapshot ? readSnapshot(against) : readProtos(against)), against);
  const after = await current();
  const changes = breakingChanges(before, after);
  console.log(changes.join("\n") || `No breaking change to ${before.length} tools and widgets.`);
  const added = isSnapshot ? after.filter((now) => !before.some((old) => isSame(old, now))) : [];
  for (const entry of added) console.error(`${labelOf(entry)} is new. Run this with --update to guard it.`);
  if (changes.length > 0) process.exitCode = 1;
}

/** Otherwise a wrong baseline would pass for ever. */
function nonEmpty(entries: Entry[], source: string): Entry[] {
  if (entries.length === 0) throw new Error(`${source} has no tools or widgets, so there is nothing to compare.`);
  return entries;
}

function userOf(given: string | undefined): User | undefined {
  try {
    return given === undefined ? undefined : given.startsWith("{") ? JSON.parse(given) : { userId: given };
  } catch (cause) {
    throw new UsageError(`--user is not valid JSON: ${(cause as Error).message}`);
  }
}

async function readConfig(config: string | undefined, user: User | undefined): Promise<Entry[]> {
  const { agents } = await loadConfig({ config });
  for (const [name, { tools }] of user ? [] : Object.entries(agents)) {
    if (typeof tools === "function") console.error(`The tools of agent "${name}" are not checked without --user.`);
  }
  return entriesOfAgents(agents, user);
}

async function readSnapshot(path: string): Promise<Entry[]> {
  if (!existsSync(path)) throw new Error(`There is no ${path}. Run this with --update to write it.`);
  try {
    return entriesInSnapshot(new TextDecoder().decode(await readFile(path)));
  } catch (cause) {
    throw new Error(`${path} is not a snapshot from --update, in UTF-8 (${(cause as Error).message}).`, { cause });
  }
}

function isBufInput(source: string): boolean {
  return statSync(source, { throwIfNoEntry: false })?.isDirectory() ?? /#|\.git$/.test(source);
}

async function readProtos(source: string | undefined): Promise<Entry[]> {
  if (source === undefined && process.stdin.isTTY) throw new UsageError("Give the protos to compare.");
  // Loaded here, so that all else runs without this optional peer.
  const { entriesInImage } = await import("../breaking/from-protos.js").catch((cause) => {
    if (cause.code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new Error("This command needs @bufbuild/protovalidate. Run: npm install @bufbuild/protovalidate", { cause });
  });
  if (source !== undefined && !isBufInput(source) && !existsSync(source)) {
    throw new Error(`There is no file or folder ${source}. For a git branch, give '.git#branch=${source}'.`);
  }
  const built = source !== undefined && isBufInput(source) ? buildImage(source) : undefined;
  try {
    return entriesInImage(built ?? (await (source === undefined ? buffer(process.stdin) : readFile(source))));
  } catch (cause) {
    const problem = `${source ?? "Standard input"} is not a binary buf image with its imports (${(cause as Error).message})`;
    throw new Error(`${problem}. Make one with \`buf build -o FILE.binpb\`.`, { cause });
  }
}

function buildImage(input: string): Buffer {
  try {
    return execFileSync("buf", ["build", "--output", "-", "--", input], { maxBuffer: Infinity });
  } catch (cause) {
    // What buf itself said is already on standard error.
    const isMissing = (cause as { code?: string }).code === "ENOENT";
    throw new Error(isMissing ? `Reading ${input} needs buf on PATH.` : `buf could not build ${input}.`, { cause });
  }
}
