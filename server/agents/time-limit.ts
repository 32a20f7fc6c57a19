import { type Context, createContext, Script } from "node:vm";
import type { User } from "../../sdk/contract/tool.js";
import { takeTurn } from "../turns.js";

export class OutOfTime extends Error {}

/** Code is several times slower until it has been compiled, which the first tries bring about. */
const tries = 4;

// A script's timeout is the platform's only way to interrupt running code, a regular expression included.
const call = new Script("work()");
let context: Context | undefined;

/**
 * Runs `work` in the user's turn, and throws OutOfTime if it holds the thread for over `ms`. Work that is cut off runs
 * no `finally`, and is started again, so it must have no effects. What it does after an `await` has no limit.
 */
export async function withinCpuTime<Result>(ms: number, user: User, work: () => Result): Promise<Result> {
  context ??= createContext();
  let timeout = ms;
  for (let spentMs = 0; spentMs < (tries - 0.5) * ms; ) {
    const endTurn = await takeTurn(user);
    const before = process.cpuUsage();
    try {
      context.work = work;
      return call.runInContext(context, { timeout: Math.ceil(timeout), displayErrors: false });
    } catch (error) {
      if (Object(error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      const { user: own, system } = process.cpuUsage(before);
      const cpuMs = (own + system) / 1_000;
      spentMs += cpuMs;
      // The timeout is by the wall clock, and a busy machine must not get a good value refused.
      timeout = Math.max(ms, timeout * Math.min(2, ms / cpuMs));
    } finally {
      context.work = undefined;
      endTurn();
    }
  }
  throw new OutOfTime();
}
