import { spawn } from "node:child_process";
import { once } from "node:events";

/** How long the demos pause before each word of an answer, product of a search, and part of an export. */
export const pauses = { word: 25, product: 180, month: 500, ticket: 1_500 };

/** The environment of a demo whose pauses of this length last until a line on its stdin lets some end. */
export const holding = (ms: number) => ({
  NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} --import=${new URL("../held-pauses.mjs", import.meta.url)}`,
  HELD_PAUSE_MS: String(ms),
});

/** Runs the built `sidecall demo`, and resolves once it has printed its links. */
export async function startDemo(database: string, { app = "shop", port = 0, env = {} } = {}) {
  const args = ["dist/server/cli/main.js", "demo", "--app", app, "--port", String(port), "--db", database];
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env } });
  const exited = once(child, "exit");
  let output = "";
  const [, url, consoleToken] = await new Promise<string[]>((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      output += chunk;
    });
    child.stdout.on("data", (chunk) => {
      output += chunk;
      const found = output.match(/(http:\S+)\/console#token=(\S+)\n/);
      if (found) resolve(found);
    });
    exited.then(() => reject(new Error(`The demo did not start:\n${output}`)));
  });
  return {
    url,
    /** Calls an admin method, such as "KeyService/CreateKey", as the console would. */
    async admin(method: string, body = {}) {
      const headers = { "content-type": "application/json", authorization: `Bearer ${consoleToken}` };
      const init = { method: "POST", headers, body: JSON.stringify(body) };
      return (await fetch(`${url}/sidecall.admin.v1.${method}`, init)).json();
    },
    endPauses: (count: number) => void child.stdin.write(`${count}\n`),
    async stop() {
      child.kill("SIGTERM");
      await exited;
    },
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
