import { sleep } from "./platform.js";

/** How long Stop, or a change of conversation, lets earlier commands go first before it gives them up. */
export const graceMs = 1_000;

/** Commands go one at a time, so that they take effect in the order in which the person gave them. */
export interface CommandQueue {
  /** `work` must not reach the server once its signal has aborted. */
  add<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
  /** Gives up every command so far. With `afterMs`, they first have that long to get through. */
  cancel(afterMs?: number): void;
  isEmpty(): boolean;
}

export function createCommandQueue(onDone: () => void): CommandQueue {
  const underway = new Set<AbortController>();
  let last: Promise<unknown> = Promise.resolve();
  return {
    add(work) {
      const controller = new AbortController();
      underway.add(controller);
      const result = last.then(() => work(controller.signal));
      const done = (): void => {
        underway.delete(controller);
        onDone();
      };
      last = result.then(done, done);
      return result;
    },
    cancel(afterMs) {
      const doomed = [...underway];
      const abort = (): void => {
        for (const controller of doomed) controller.abort(new Error("Cancelled before the server confirmed it."));
      };
      if (afterMs && doomed.length > 0) void sleep(afterMs).then(abort);
      else abort();
    },
    // The embed ends here.
    isEmpty: () => underway.size === 0,
  };
}
