import type { StoreApi } from "zustand/vanilla";
import type { ChatState } from "./state.js";

export interface Publisher {
  /** Brings the store up to date soon, and never more than once a frame. */
  publish(): void;
  /** For what must not wait for a frame: a change of conversation or of user. */
  publishNow(): void;
  /** Calls `listener` at each publication, even one that leaves the store as it was. Gives the function that stops that. */
  onPublish(listener: () => void): () => void;
  /** Resolves with the first published state for which `holds` is true. */
  until(holds: (state: ChatState) => boolean): Promise<ChatState>;
}

const frameMs = 16;

export function createPublisher(store: StoreApi<ChatState>, read: () => Partial<ChatState>): Publisher {
  const waiters = new Set<() => void>();
  let lastRun = -Infinity;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function run(): void {
    clearTimeout(timer);
    timer = undefined;
    lastRun = performance.now();
    const [before, next] = [store.getState(), read()];
    if (Object.entries(next).some(([key, value]) => before[key as keyof ChatState] !== value)) store.setState(next);
    for (const check of waiters) check();
  }

  function publish(): void {
    // A timer serves where `requestAnimationFrame` would not: in a hidden tab, in a worker and in Node.
    timer ??= setTimeout(run, Math.max(0, lastRun + frameMs - performance.now()));
  }

  return {
    publish,
    publishNow: run,
    onPublish(listener) {
      waiters.add(listener);
      return () => waiters.delete(listener);
    },
    until: (holds) =>
      new Promise((resolve) => {
        const check = (): void => {
          if (holds(store.getState()) && waiters.delete(check)) resolve(store.getState());
        };
        waiters.add(check);
        publish();
      }),
  };
}
