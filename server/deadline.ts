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

/** A signal that aborts with `parent`, or with `reason` once `ms` pass with no call to `extend`. */
export function withDeadline(parent: AbortSignal, ms: number, reason: () => Error) {
  const controller = new AbortController();
  const follow = (): void => controller.abort(parent.reason);
  let pauses = 0;
  const timer = setTimeout(() => pauses === 0 && controller.abort(reason()), ms);
  if (parent.aborted) follow();
  parent.addEventListener("abort", follow);
  return {
    signal: controller.signal,
    extend: (): void => void timer.refresh(),
    /** The time does not run out during `work`, and starts again after it. */
    pauseFor<Result>(work: Promise<Result>): Promise<Result> {
      pauses++;
      return work.finally(() => {
        pauses--;
        timer.refresh();
      });
    },
    abort: (): void => controller.abort(),
    clear(): void {
      clearTimeout(timer);
      parent.removeEventListener("abort", follow);
    },
  };
}

export type Deadline = ReturnType<typeof withDeadline>;
