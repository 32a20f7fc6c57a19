import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { ensureProgram } from "../../scripts/programs.mjs";
import { temporaryDatabase } from "../database.js";

/** A pooler on loopback in front of a server, which lends a connection for one transaction at a time. */
export async function startPgBouncer(serverUrl) {
  const program = ensureProgram("pgbouncer", "pgbouncer");
  const url = new URL(serverUrl);
  const port = await freePort();
  const config = temporaryDatabase(null);
  chmodSync(dirname(config), 0o755);
  const lines = [
    "[databases]",
    `* = host=${url.hostname} port=${url.port} user=${url.username}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = any",
    "pool_mode = transaction",
  ];
  writeFileSync(config, `${lines.join("\n")}\n`);
  // It refuses to run as root.
  const child = spawn(program, [...(process.getuid() === 0 ? ["--user", "nobody"] : []), config]);
  const exited = once(child, "exit");
  onTestFinished(async () => void (child.kill("SIGKILL") && (await exited)));
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await expect.poll(() => log).toContain("process up");
  url.port = `${port}`;
  return { url: url.href, log: () => log };
}
