import type { Append, Store } from "../store/store.js";

interface Waiting {
  append: Append;
  resolve(taken: boolean): void;
  reject(error: unknown): void;
}

/** The one write queue. Whatever arrives in a turn of the event loop, or during a commit, shares the next sync. */
export function createGroupCommit(store: Store): (append: Append) => Promise<boolean> {
  const queue: Waiting[] = [];
  let busy = false;

  async function commit(batch: Waiting[]): Promise<void> {
    try {
      const taken = await store.commit(batch.map(({ append }) => append));
      for (const [index, { resolve }] of batch.entries()) resolve(taken[index] === true);
    } catch (error) {
      // One session's fault must not fail the others.
      if (batch.length > 1) for (const waiting of batch) await commit([waiting]);
      else batch[0]?.reject(error);
    }
  }

  async function flush(): Promise<void> {
    await commit(queue.splice(0));
    busy = queue.length > 0;
    if (busy) setImmediate(flush);
  }

  return (append) =>
    new Promise((resolve, reject) => {
      queue.push({ append, resolve, reject });
      if (!busy) setImmediate(flush);
      busy = true;
    });
}
