import { spawn } from "node:child_process";
import { once } from "node:events";

/** How long the demo pauses before each word of an answer, and before each product of a search. */
export const pauses = { word: 25, product: 180 };

/** The environment of a demo whose pauses of this length last until a line on its stdin lets some end. */
export const holding = (ms: number) => ({
  NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} --import=${new URL("../held-pauses.mjs", import.meta.url)}`,
  HELD_PAUSE_MS: String(ms),
});

/** Runs the built `sidecall demo`, and resolves once it has printed its URL. */
export async function startDemo(database: string, { port = 0, env = {} } = {}) {
  const args = ["dist/server/cli/main.js", "demo", "--port", String(port), "--db", database];
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env } });
  const exited = once(child, "exit");
  let output = "";
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      output += chunk;
    });
    child.stdout.on("data", (chunk) => {
      output += chunk;
      const found = output.match(/http:\/\/[\w.]+:\d+/);
      if (found) resolve(found[0]);
    });
    exited.then(() => reject(new Error(`The demo did not start:\n${output}`)));
  });
  return {
    url,
    endPauses: (count: number) => void child.stdin.write(`${count}\n`),
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
