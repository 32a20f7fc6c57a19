import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";

/** Runs a command to its end. If it fails, the error holds all that it printed. */
export async function run(cwd: string, [command, ...args]: string[], env = {}) {
  try {
    return await promisify(execFile)(command, args, { cwd, env: { ...process.env, ...env } });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Starts a server that lasts as long as the test, and resolves to its URL once it answers there. */
export async function serve(cwd: string, port: number, command: string[]) {
  return (await start(cwd, port, command)).url;
}

/** As `serve`, for a test that also stops the server. */
export async function start(cwd: string, port: number, [command, ...args]: string[], more = {}) {
  const env = { ...process.env, ...more, PORT: String(port) };
  // In a process group of its own, because stopping npx alone leaves its child running.
  const child = spawn(command, args, { cwd, env, detached: true, stdio: ["ignore", "ignore", "inherit"] });
  const exited = once(child, "exit");
  async function stop() {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
    await exited;
  }
  onTestFinished(stop);
  const url = `http://127.0.0.1:${port}`;
  await expect.poll(() => fetch(url), { interval: 100, timeout: 30_000 }).toBeInstanceOf(Response);
  return { url, stop };
}
