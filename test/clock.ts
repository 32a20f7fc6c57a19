// For tests whose outcome would otherwise depend on how long the machine takes over something.
import { expect, onTestFinished, vi } from "vitest";
import { systemClock } from "../server/clock.js";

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

/** For clients, which have no clock to inject. From now on, a timer of exactly `ms` runs out only when the test says so. */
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

/**
 * A clock for one server, which runs like the machine's but for the timers that the test holds.
 * `hold(ms)` holds those of exactly that length that start from then on.
 */
export function createTestClock() {
  const held = new Map();
  const start = (kind) => (ms, fire) => {
    const running = held.get(ms);
    if (!running) return systemClock[kind](ms, fire);
    const timer = {
      fire() {
        if (kind === "after") running.delete(timer);
        fire();
      },
      restart: () => void running.add(timer),
      cancel: () => void running.delete(timer),
      unref: () => timer,
    };
    running.add(timer);
    return timer;
  };
  return {
    ...systemClock,
    after: start("after"),
    every: start("every"),
    hold(ms) {
      const running = new Set();
      held.set(ms, running);
      return {
        count: () => running.size,
        /** Ends those that are running, of which there must be some. */
        expire() {
          expect(running.size, `timers of ${ms} ms`).toBeGreaterThan(0);
          for (const timer of [...running]) if (running.has(timer)) timer.fire();
        },
      };
    },
  };
}

/** A clock on which a server neither sweeps nor renews its leases, as if it were paused. */
export function clockWithoutSweeps() {
  const clock = createTestClock();
  clock.hold(1_000);
  return clock;
}
