// Each contender runs in a process of its own, so that CPU, heap and compiled code are all its own.
import { fork } from "node:child_process";
import { once } from "node:events";

const timeLimitMs = 600_000;

/** Starts `file`, and lets `work` call the commands that it offers, one at a time. */
export async function withChild(file, args, work, flags = []) {
  const env = { ...process.env, NODE_ENV: "production" };
  const child = fork(file, args, { env, execArgv: ["--expose-gc", ...flags], timeout: timeLimitMs });
  const exited = once(child, "exit");
  const died = exited.then(([code, signal]) => {
    throw new Error(`The process for ${args[0]} ended early (${signal ?? code}).`);
  });
  const answer = async () => (await Promise.race([once(child, "message"), died]))[0].result;
  try {
    await answer();
    return await work((command, argument) => {
      child.send({ command, argument });
      return answer();
    });
  } finally {
    child.kill();
    await exited;
  }
}

/** The child's side. A command that throws ends the process, and with it the benchmark. */
export function offer(commands) {
  process.on("message", async ({ command, argument }) => process.send({ result: await commands[command](argument) }));
  process.on("disconnect", () => process.exit());
  process.send({});
}
