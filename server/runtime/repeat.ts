import type { Clock, Timer } from "../clock.js";

/** Background work that runs each second, but never twice at once. */
export interface Repeating {
  timer: Timer;
  /** Runs it once more from the start, since a run that is under way may have looked too early. */
  run(): Promise<void>;
  /** Resolves once the run that is under way has ended. */
  stop(): Promise<void>;
}

export function repeat(clock: Clock, task: () => Promise<void>, onError: (error: unknown) => void): Repeating {
  let running: Promise<void> | undefined;
  let isStopped = false;

  function start(): Promise<void> {
    running ??= task().finally(() => {
      running = undefined;
    });
    return running;
  }

  const ended = async (): Promise<void> => running?.catch(() => {});
  const timer = clock.every(1_000, () => running ?? start().catch((error) => isStopped || onError(error)));

  return {
    timer,
    async run() {
      await ended();
      if (!isStopped) await start();
    },
    stop() {
      isStopped = true;
      timer.cancel();
      return ended();
    },
  };
}
