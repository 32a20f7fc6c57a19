import type { Clock, Timer } from "./clock.js";

/** Settles as `work` does, or rejects once `signal` aborts, whether or not the work heeds it. */
export function unlessAborted<Result>(work: PromiseLike<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Settles as `work` does, or rejects after `ms`. For the app's code, which may never answer. */
export function within<Result>(clock: Clock, ms: number, what: string, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = clock.after(ms, () => reject(new Error(`${what} took over ${ms / 1_000} s`))).unref();
    work.then(resolve, reject).finally(() => timer.cancel());
  });
}

/** A signal that aborts with `parent`, or with `reason` once `ms` pass with no call to `extend`. */
export class Deadline {
  private readonly controller = new AbortController();
  private readonly timer: Timer;
  private pauses = 0;

  readonly signal: AbortSignal = this.controller.signal;

  constructor(
    clock: Clock,
    private readonly parent: AbortSignal,
    ms: number,
    reason: () => Error,
  ) {
    this.timer = clock.after(ms, () => this.pauses === 0 && this.controller.abort(reason()));
    if (parent.aborted) this.abort();
    parent.addEventListener("abort", this.abort);
  }

  extend(): void {
    this.timer.restart();
  }

  /** The time does not run out during `work`, and starts again after it. */
  pauseFor<Result>(work: Promise<Result>): Promise<Result> {
    this.pauses++;
    return work.finally(() => {
      this.pauses--;
      this.extend();
    });
  }

  readonly abort = (): void => this.controller.abort(this.parent.reason);

  clear(): void {
    this.timer.cancel();
    this.parent.removeEventListener("abort", this.abort);
  }
}
