import { spawn } from "node:child_process";
import { once } from "node:events";

/** Runs the built `sidecall demo`, and resolves once it has printed its URL. */
export async function startDemo(database: string, port = "0") {
  const child = spawn(process.execPath, ["dist/server/cli/main.js", "demo", "--port", port, "--db", database]);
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
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
