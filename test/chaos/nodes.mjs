import { fork } from "node:child_process";
import { once } from "node:events";

/** A server in a process of its own. */
export async function startNode(database, ledger, queue) {
  const child = fork(new URL("node.mjs", import.meta.url), [database, ledger, queue]);
  const exited = once(child, "exit");
  const [port] = await Promise.race([once(child, "message"), exited.then(() => [])]);
  if (!port) throw new Error("A node did not start.");
  return {
    port,
    async kill() {
      if (!child.kill("SIGKILL")) throw new Error(`A node ended by itself (${await exited}).`);
      await exited;
    },
  };
}
