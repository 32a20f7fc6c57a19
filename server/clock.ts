/** Where a server gets its time. Tests give it one that they hold. */
export interface Clock {
  /** Milliseconds since the Unix epoch. */
  now(): number;
  /** Milliseconds since some fixed moment. Setting the machine's clock does not move it. */
  elapsed(): number;
  after(ms: number, fire: () => void): Timer;
  every(ms: number, fire: () => void): Timer;
}

export interface Timer {
  /** Starts the wait again, even if it is over. */
  restart(): void;
  cancel(): void;
  /** Lets the process end while this timer runs. */
  unref(): Timer;
}

class SystemTimer implements Timer {
  constructor(private readonly timeout: NodeJS.Timeout) {}

  restart(): void {
    this.timeout.refresh();
  }

  cancel(): void {
    clearTimeout(this.timeout);
  }

  unref(): Timer {
    this.timeout.unref();
    return this;
  }
}

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  after: (ms, fire) => new SystemTimer(setTimeout(fire, ms)),
  every: (ms, fire) => new SystemTimer(setInterval(fire, ms)),
};

/** Resolves after `ms`, or rejects once `signal` aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      timer.cancel();
      reject(signal?.reason);
    };
    const timer = clock.after(ms, () => {
      signal?.removeEventListener("abort", abort);
      resolve();
    });
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Waits for `work`, but no longer than `ms`. The work itself goes on. */
export function atMost(clock: Clock, ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = clock.after(ms, resolve).unref();
    work.then(() => resolve(), reject).finally(() => timer.cancel());
  });
}
