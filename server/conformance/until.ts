import { setTimeout as delay } from "node:timers/promises";

/** Looks less often as a wait grows long, as it does through a stall. */
const pauseAfter = (waitedMs: number): number => Math.min(25 + waitedMs / 20, 500);

/**
 * Tries `check` until it no longer throws. Out of patience, which may depend on the error, it throws what `check` last
 * did. Only its own pauses use patience up, so a machine that stalls does not.
 */
export async function until(
  check: () => unknown,
  patienceMs: (error: Error) => number,
  signal?: AbortSignal,
): Promise<void> {
  for (let waitedMs = 0; ; waitedMs += pauseAfter(waitedMs)) {
    signal?.throwIfAborted();
    try {
      return void (await check());
    } catch (error) {
      if (waitedMs >= patienceMs(error as Error)) throw error;
    }
    await delay(pauseAfter(waitedMs));
  }
}
