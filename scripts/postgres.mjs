// A throwaway PostgreSQL server on loopback, for the tests, the chaos run and the benchmark.
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { chownSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./free-port.mjs";
import { ensureProgram } from "./programs.mjs";

export async function startPostgres({ parentFolder = tmpdir(), fsync = "on" } = {}) {
  const bin = dirname(ensureProgram("pg_ctl", "postgresql"));
  const folder = mkdtempSync(join(parentFolder, "sidecall-postgres-"));
  // PostgreSQL refuses to run as root.
  const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const data = join(folder, "data");
  const command = (name, ...args) => [join(bin, name), ["-D", data, ...args], { ...user, cwd: folder }];
  const run = (...words) => promisify(execFile)(...command(...words));
  await run("initdb", "--username=sidecall", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync");
  const port = await freePort();
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=${fsync}`;
  const start = () => run("pg_ctl", "start", "-w", "-l", join(folder, "log"), "-o", settings);
  /** As in a power cut: no checkpoint, and every connection dies. */
  const crashing = ["pg_ctl", "stop", "-w", "-m", "immediate"];
  const stop = () => {
    process.off("exit", stop);
    spawnSync(...command(...crashing));
    rmSync(folder, { recursive: true });
  };
  // pg_ctl detaches the server, which would otherwise outlive a run that ends early.
  process.on("exit", stop);

  await start();
  return {
    url: `postgres://sidecall@127.0.0.1:${port}/postgres`,
    pid: () => Number.parseInt(readFileSync(join(data, "postmaster.pid"), "utf8"), 10),
    start,
    crash: () => run(...crashing),
    stop,
  };
}
