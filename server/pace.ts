/** About as much as one slice of bulk work should read or write, which takes a few milliseconds. */
export const sliceBytes = 256 * 1024;
export const sliceRows = 200;

/** Shorter rests are added up, since a timer cannot keep them. */
const minRestMs = 4;
/** A slice that took longer was waiting for a lock, or its process was frozen. */
const maxRestMs = 1_000;

let turn: Promise<unknown> = Promise.resolve();
let owedMs = 0;

/**
 * Runs one slice of bulk work, such as a deletion. All of the process's slices take turns, and rest for as long as
 * they have run. A request needs many turns of the event loop, so merely yielding would let each of them cost a slice.
 */
export function paced<Result>(slice: () => Result): Promise<Result> {
  const result = turn.then(() => {
    const start = performance.now();
    try {
      return slice();
    } finally {
      owedMs += performance.now() - start;
    }
  });
  turn = result.then(rest, rest);
  return result;
}

async function rest(): Promise<void> {
  if (owedMs < minRestMs) return;
  await new Promise((resolve) => setTimeout(resolve, Math.min(owedMs, maxRestMs)));
  owedMs = 0;
}

/** The first rows that make a slice: at least one, however big. */
export function firstSlice<Row extends { size: number }>(rows: readonly Row[], maxBytes = sliceBytes): Row[] {
  let bytes = 0;
  const end = rows.findIndex(({ size }, index) => {
    bytes += size;
    return index > 0 && bytes > maxBytes;
  });
  return end < 0 ? [...rows] : rows.slice(0, end);
}

/** Gives a function that resolves for only so many callers in each turn of the event loop, in order. */
export function createStagger(atOnce: number): () => Promise<void> {
  const waiting: (() => void)[] = [];
  function admit(): void {
    for (const resolve of waiting.splice(0, atOnce)) resolve();
    if (waiting.length > 0) setImmediate(admit);
  }
  return () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) === 1) setImmediate(admit);
    });
}
