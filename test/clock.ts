// For tests whose outcome would otherwise depend on how long the machine takes over something.
import { expect, onTestFinished, vi } from "vitest";

/**
 * Makes `Date.now` stand still, and gives its value. No lease is then renewed or runs out, and no client takes a slow
 * first update for a proxy that buffers. `skipTime` still moves it.
 */
export function stopClock() {
  const now = Date.now();
  const spy = vi.spyOn(Date, "now").mockImplementation(() => now);
  onTestFinished(() => spy.mockRestore());
  return now;
}

/** From now on, a timer of exactly `ms` runs out only when the test says so. */
export function holdTimers(ms) {
  const real = setTimeout;
  const held = [];
  const spy = vi.spyOn(globalThis, "setTimeout").mockImplementation((callback, delay, ...args) => {
    if (delay !== ms) return real(callback, delay, ...args);
    const timer = real(() => {}, 2 ** 31 - 1).unref();
    held.push({ timer, run: () => callback(...args) });
    return timer;
  });
  onTestFinished(() => spy.mockRestore());
  // Node marks a timer that has been cleared.
  const pending = () => held.filter(({ timer }) => !timer._destroyed);
  return {
    count: () => pending().length,
    /** Ends those that are running, of which there must be some. */
    expire() {
      expect(pending().length, `timers of ${ms} ms`).toBeGreaterThan(0);
      for (const { timer, run } of pending()) {
        if (timer._destroyed) continue;
        clearTimeout(timer);
        run();
      }
    },
  };
}
