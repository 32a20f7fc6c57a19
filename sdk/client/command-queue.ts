import type { Lifetime } from "./lifetime.js";

/** How long Stop, or a change of conversation, waits for earlier commands. */
export const graceMs = 1_000;

/** Commands go one at a time, so that they take effect in the order in which the person gave them. */
export interface CommandQueue {
  /** `work` must not reach the server once its signal has aborted. */
  add<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
  /** Gives up every command so far. */
  cancel(): void;
  /** The same, once they have had `graceMs` to get through. `spareCurrent` leaves the one that is then being sent. */
  cancelSoon(spareCurrent?: boolean): void;
  isEmpty(): boolean;
}

export function createCommandQueue(lifetime: Lifetime, onDone: () => void): CommandQueue {
  const underway = new Set<AbortController>();
  let last: Promise<unknown> = Promise.resolve();
  return {
    add(work) {
      const controller = new AbortController();
      underway.add(controller);
      const result = last.then(() => lifetime.run(work, controller));
      const done = (): void => {
        underway.delete(controller);
        onDone();
      };
      last = result.then(done, done);
      return result;
    },
    cancel: () => underway.forEach(giveUp),
    cancelSoon(spareCurrent) {
      for (const controller of underway) {
        setTimeout(() => (spareCurrent && controller === [...underway][0]) || giveUp(controller), graceMs);
      }
    },
    // The embed ends here.
    isEmpty: () => underway.size === 0,
  };
}

function giveUp(controller: AbortController): void {
  controller.abort(new Error("Cancelled before the server confirmed it."));
}
