import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { build } from "esbuild";
import { afterAll, onTestFinished } from "vitest";
import { temporaryDatabase } from "../database.js";
import { clientOf } from "../session/app.js";

// Inside the checkout, where the bundle finds its packages.
mkdirSync(".cache", { recursive: true });
const folder = mkdtempSync(".cache/node-");
const script = join(folder, "node.mjs");
afterAll(() => rmSync(folder, { recursive: true }));

const mortal = (bundler) =>
  bundler.onResolve({ filter: /^\.\/store\/open\.js$/ }, () => ({ path: resolve("test/storage/mortal-store.ts") }));
await build({
  entryPoints: ["test/storage/node.ts"],
  outfile: script,
  bundle: true,
  format: "esm",
  platform: "node",
  external: ["better-sqlite3", "pg"],
  plugins: [{ name: "mortal", setup: mortal }],
});

export function temporaryLedger() {
  return `${temporaryDatabase(null)}.ledger`;
}

/**
 * `dieAfter` is an entry's number, the id of the request that makes it, or "migration".
 * `fileBlocks` limits the size of any file that it writes, as a full disk would.
 * `agent` is "paying" or "working".
 * `now` is a time at which its clock stands still.
 * `consumeUntil` has it write the id of each event to the ledger, and die in the first of this type.
 */
export async function startNode(database, ledger, options = {}) {
  const { dieAfter = 0, dieBy = "SIGKILL", fileBlocks = "unlimited", delayMs = 20, now = "" } = options;
  const env = {
    ...process.env,
    DATABASE: database,
    LEDGER: ledger,
    AGENT: options.agent ?? "paying",
    DIE_AFTER: dieAfter,
    DIE_BY: dieBy,
    DELAY_MS: delayMs,
    NOW: now,
    CONSUME_UNTIL: options.consumeUntil ?? "",
  };
  const args = ["-c", 'ulimit -f "$0" && exec "$@"', `${fileBlocks}`, process.execPath, script];
  const child = spawn("sh", args, { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const signal = (name) => child.kill(name);
  onTestFinished(async () => void (signal("SIGKILL") && (await exited)));
  const lines = createInterface(child.stdout);
  const logged = [];
  lines.on("line", (line) => logged.push(line));
  await Promise.race([once(lines, "line"), once(child, "close")]);
  const port = logged.shift();
  if (!port) throw new Error(`The server ended before it listened: ${await exited}`);
  const url = `http://127.0.0.1:${port}`;
  const readiness = () => fetch(`${url}/ready`).then((response) => response.text());
  return { url, rpc: clientOf(url, "ann"), readiness, signal, exited, logged };
}
