import type { StoreApi } from "zustand/vanilla";
import type { ChatState } from "./state.js";

export interface Publisher {
  /** Brings the store up to date soon, and never more than once a frame. */
  publish(): void;
  /** Resolves with the first published state for which `holds` is true. */
  until(holds: (state: ChatState) => boolean): Promise<ChatState>;
}

const frameMs = 16;

export function createPublisher(store: StoreApi<ChatState>, read: () => Partial<ChatState>): Publisher {
  const waiters = new Set<() => void>();
  let lastRun = -Infinity;
  let scheduled = false;

  function run(): void {
    scheduled = false;
    lastRun = performance.now();
    const [before, next] = [store.getState(), read()];
    if (Object.entries(next).some(([key, value]) => before[key as keyof ChatState] !== value)) store.setState(next);
    for (const check of waiters) check();
  }

  function publish(): void {
    // A timer serves where `requestAnimationFrame` would not: in a hidden tab, in a worker and in Node.
    if (!scheduled) setTimeout(run, Math.max(0, lastRun + frameMs - performance.now()));
    scheduled = true;
  }

  return {
    publish,
    // The embed ends here.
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
