import { AsyncLocalStorage } from "node:async_hooks";
import { vi } from "vitest";

/** A server process or a page. It runs only through its timers, so withholding them pauses or kills it. */
export interface Host {
  name: string;
  isDead?: boolean;
  pausedUntil?: number;
  /** How far its wall clock is from the others'. */
  skewMs?: number;
  window?: object;
  document?: object;
}

interface Timer {
  host: Host;
  dueAt: number;
  fire(): void;
  refresh(): Timer;
  unref(): Timer;
}

export type Clock = ReturnType<typeof installClock>;

/** The network and the database, which outlive every host. */
export const outside: Host = { name: "outside" };

const running = new AsyncLocalStorage<Host>();
const epoch = Date.UTC(2030, 0, 1);

const currentHost = (): Host => running.getStore() ?? outside;
export const on = <Result>(host: Host, work: () => Result): Result => running.run(host, work);

/** Fakes time until `uninstall`. Vitest's fake timers would not do, as they cannot tell whose timer is whose. */
export function installClock() {
  const timers = new Set<Timer>();
  let now = 0;
  let wallAtZero = epoch;

  function after(host: Host, ms: number, fire: () => void): Timer {
    const timer: Timer = {
      host,
      dueAt: 0,
      fire,
      refresh() {
        timer.dueAt = now + Math.ceil(ms);
        timers.add(timer);
        return timer;
      },
      unref: () => timer,
    };
    return timer.refresh();
  }

  function every(host: Host, ms: number, fire: () => void): Timer {
    const timer = after(host, ms, () => {
      timer.refresh();
      fire();
    });
    return timer;
  }

  const firesAt = ({ dueAt, host }: Timer): number => Math.max(dueAt, host.pausedUntil ?? 0);

  function nextTimer(): Timer | undefined {
    let next: Timer | undefined;
    for (const timer of timers) {
      if (timer.host.isDead) timers.delete(timer);
      else if (!next || (firesAt(timer) - firesAt(next) || timer.dueAt - next.dueAt) < 0) next = timer;
    }
    return next;
  }

  const clear = (timer: Timer): boolean => timers.delete(timer);
  const globals = {
    setTimeout: (fire, ms = 0, value?) => after(currentHost(), Math.max(1, ms), () => fire(value)),
    setInterval: (fire, ms) => every(currentHost(), ms, fire),
    setImmediate: (fire) => after(currentHost(), 0, fire),
    requestAnimationFrame: (fire) => after(currentHost(), 16, fire),
    clearTimeout: clear,
    clearInterval: clear,
    performance: { now: () => now },
  };
  for (const [name, value] of Object.entries(globals)) vi.stubGlobal(name, value);
  for (const name of ["window", "document"] as const) {
    vi.stubGlobal(name, undefined);
    Object.defineProperty(globalThis, name, { configurable: true, get: () => currentHost()[name] });
  }
  const realNow = Date.now;
  Date.now = () => wallAtZero + now + (currentHost().skewMs ?? 0);

  return {
    after,
    now: (): number => now,
    /** Resolves in the caller's own time: late if it is paused, and never if it dies. */
    sleep: (ms: number): Promise<void> => new Promise((resolve) => after(currentHost(), ms, resolve)),
    jumpWallClock(ms: number): void {
      wallAtZero += ms;
    },
    async advance(ms: number): Promise<void> {
      const end = now + ms;
      for (;;) {
        await promisesSettled();
        const timer = nextTimer();
        if (!timer || firesAt(timer) > end) break;
        now = firesAt(timer);
        timers.delete(timer);
        on(timer.host, timer.fire);
      }
      now = end;
    },
    uninstall(): void {
      Date.now = realNow;
      vi.unstubAllGlobals();
    },
  };
}

/** A tick that is asked for from a microtask comes only once no microtask is left. */
function promisesSettled(): Promise<void> {
  return new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
}

/** Stands in for `setTimeout` of `node:timers/promises`, which does not go through the global one. */
export function delay(ms: number, value?: unknown, { signal }: { signal?: AbortSignal } = {}): Promise<unknown> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => reject(signal.reason));
    setTimeout(resolve, ms, value);
  });
}
