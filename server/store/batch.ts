import { sliceBytes } from "../pace.js";

interface Waiting<Input, Output> {
  input: Input;
  resolve(output: Output): void;
  reject(error: unknown): void;
}

/** Keeps a statement within the number of values that a database takes. */
const maxBatch = 2_000;

/**
 * Gathers the calls that arrive in a turn of the event loop, or while a batch is running, into one batch.
 * `run` gives an output for each input, in order.
 */
export function batched<Input, Output>(
  run: (inputs: Input[]) => Promise<Output[]>,
  /** Whether one input may be to blame. If so, each is tried alone, so that it fails no other. */
  mayBeOnesFault: (error: unknown) => boolean = () => false,
  /** A batch holds about a slice's worth of bytes, and small inputs pass the big ones that are left for later. */
  sizeOf: (input: Input) => number = () => 0,
): (input: Input) => Promise<Output> {
  let queue: Waiting<Input, Output>[] = [];
  let busy = false;

  async function settle(batch: Waiting<Input, Output>[]): Promise<void> {
    try {
      const outputs = await run(batch.map(({ input }) => input));
      for (const [index, { resolve }] of batch.entries()) resolve(outputs[index] as Output);
    } catch (error) {
      if (batch.length > 1 && mayBeOnesFault(error)) for (const waiting of batch) await settle([waiting]);
      else for (const { reject } of batch) reject(error);
    }
  }

  function takeBatch(): Waiting<Input, Output>[] {
    const batch: Waiting<Input, Output>[] = [];
    let room = sliceBytes;
    queue = queue.filter((waiting, index) => {
      // The first always goes, however big it is.
      const size = index === 0 ? 0 : sizeOf(waiting.input);
      if (size > room || batch.length === maxBatch) return true;
      room -= size;
      batch.push(waiting);
      return false;
    });
    return batch;
  }

  async function flush(): Promise<void> {
    await settle(takeBatch());
    busy = queue.length > 0;
    if (busy) setImmediate(flush);
  }

  return (input) =>
    new Promise((resolve, reject) => {
      queue.push({ input, resolve, reject });
      if (!busy) setImmediate(flush);
      busy = true;
    });
}
