import { setTimeout as delay } from "node:timers/promises";

/** Tries `check` until it no longer throws. Out of patience, it throws what `check` last did. */
export async function until(check: () => unknown, patienceMs: number, signal?: AbortSignal): Promise<void> {
  for (const deadline = performance.now() + patienceMs; ; await delay(10)) {
    signal?.throwIfAborted();
    try {
      return void (await check());
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
  }
}
