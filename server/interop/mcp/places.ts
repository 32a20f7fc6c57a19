/** Waits for a place, and gives the function that frees it. It rejects if `signal` aborts first. */
export type TakePlace = (owner: string, signal: AbortSignal) => Promise<() => void>;

/** Places are given in the order of asking, and one owner may hold a quarter of them. */
export function createPlaces(total: number): TakePlace {
  const held = new Map<string, number>();
  const queue = new Set<{ owner: string; admit(): void }>();
  let free = total;

  function add(owner: string, change: number): void {
    const count = (held.get(owner) ?? 0) + change;
    if (count > 0) held.set(owner, count);
    else held.delete(owner);
    free -= change;
  }

  function admitWaiting(): void {
    for (const waiter of queue) {
      if (free === 0) return;
      if ((held.get(waiter.owner) ?? 0) >= total / 4) continue;
      queue.delete(waiter);
      add(waiter.owner, 1);
      waiter.admit();
    }
  }

  return (owner, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        queue.delete(waiter);
        reject(signal.reason);
      };
      const waiter = {
        owner,
        admit(): void {
          signal.removeEventListener("abort", leave);
          resolve(() => {
            add(owner, -1);
            admitWaiting();
          });
        },
      };
      signal.addEventListener("abort", leave);
      queue.add(waiter);
      admitWaiting();
    });
}
