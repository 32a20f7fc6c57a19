/** All the work that `dispose` must end. */
export interface Lifetime {
  /** Runs `work` on the controller's signal, which also aborts if the lifetime ends first, or has ended. */
  run<Result>(work: (signal: AbortSignal) => Promise<Result>, controller?: AbortController): Promise<Result>;
  end(): void;
  hasEnded(): boolean;
}

// Not one shared signal: Node warns of a leak once eleven things listen to it.
export function createLifetime(): Lifetime {
  const underway = new Set<AbortController>();
  let reason: Error | undefined;
  return {
    run(work, controller = new AbortController()) {
      if (reason) controller.abort(reason);
      underway.add(controller);
      return work(controller.signal).finally(() => underway.delete(controller));
    },
    end() {
      reason = new Error("The client has been disposed.");
      for (const controller of underway) controller.abort(reason);
    },
    // The embed ends here.
    hasEnded: () => reason !== undefined,
  };
}
