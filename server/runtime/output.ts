import { type Clock, sleep, type Timer } from "../clock.js";
import { type Change, leaseMs } from "../engine/change.js";
import { holdsLease } from "../engine/state.js";
import { StoreUnreachable } from "../store/store.js";
import type { Journal } from "./journal.js";

/** One piece of a job's output. It may be applied more than once, each time to a fresh change. */
export type Write<Result = void> = (change: Change) => Result;

/** A write that has been queued. */
export interface Queued<Result> {
  readonly write: Write<Result>;
  /** Applied in its place, for what must be recorded even after a Stop. */
  readonly ifLeaseIsLost?: Write;
  /** What it gave when it was last applied, which later writes may read. Undefined until then. */
  result?: Result;
}

/** For use inside a later write, by when this one has been applied. */
export function resultOf<Result>(queued: Queued<Result> | undefined): Result {
  if (queued?.result === undefined) throw new Error("a write was read before it had been applied");
  return queued.result;
}

const entryEnd: Queued<unknown> = { write: () => {} };

/** Under 50 ms even with a timer's drift. All streams keep one beat, so that they share each commit. */
const beatMs = 48;

/** Gives a function that opens a job's output. All that it opens keep one beat. */
export function createOutputs(journal: Journal, clock: Clock) {
  const shared: Shared = { journal, clock, busy: new Set() };
  return (sessionId: string, token: string, onFailure: (error: unknown) => void): Output =>
    new Output(shared, sessionId, token, onFailure);
}

interface Shared {
  journal: Journal;
  clock: Clock;
  /** The outputs that have written since the beat before last. */
  busy: Set<Output>;
  beat?: Timer;
}

/** How a job writes to its session. Nothing is written once the job has lost its lease. */
export class Output {
  private waiting: Queued<unknown>[] = [];
  private flushing: Promise<void> | undefined;
  private failed = false;
  /** Where the log stood after the last write. */
  private cursor = 0;

  constructor(
    private readonly shared: Shared,
    private readonly sessionId: string,
    private readonly token: string,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Writes at once after a quiet spell, and otherwise on the next beat. */
  write<Result>(write: Write<Result>): Queued<Result> {
    const { shared } = this;
    const queued = this.defer(write);
    if (shared.busy.has(this)) return queued;
    shared.busy.add(this);
    shared.beat ??= shared.clock.every(beatMs, () => Output.onBeat(shared));
    void this.flush();
    return queued;
  }

  /** Goes with the next write or `flushDeferred`, and so costs no commit of its own. */
  defer<Result>(write: Write<Result>, ifLeaseIsLost?: Write): Queued<Result> {
    const queued = { write, ifLeaseIsLost };
    this.waiting.push(queued);
    return queued;
  }

  async flushDeferred(): Promise<void> {
    if (this.waiting.length > 0) await this.flush();
  }

  /** What is written from now on goes in a later entry, so that no entry is too big to send. */
  endEntry(): void {
    this.waiting.push(entryEnd);
  }

  /** Whether this is the last write and is still waiting, so that more text can be added to it. */
  isLast(write: Write): boolean {
    return this.waiting.at(-1)?.write === write;
  }

  /** Writes now, after all that is waiting. Gives the result once it is stored, or undefined if the job is over. */
  async commit<Result>(write: Write<Result>): Promise<Result | undefined> {
    const queued = this.defer(write);
    await this.flush();
    return this.failed ? undefined : queued.result;
  }

  /** A database that has gone back may still have the lease, but the rest of an answer would follow a hole. */
  checkLogReaches(cursor: number): void {
    if (cursor < this.cursor) this.fail(new Error("the database has lost commits"));
  }

  private static onBeat(shared: Shared): void {
    for (const output of shared.busy) {
      if (output.waiting.length === 0) shared.busy.delete(output);
      else if (!output.flushing) void output.flush();
    }
    if (shared.busy.size > 0) return;
    shared.beat?.cancel();
    shared.beat = undefined;
  }

  // One flush at a time, so that nothing is stored after a part that was not.
  private flush(): Promise<void> {
    if (this.flushing) return this.flushing.then(() => (this.waiting.length > 0 ? this.flush() : this.flushing));
    this.flushing = this.store();
    return this.flushing;
  }

  private async store(): Promise<void> {
    while ((await this.storeEntry())?.at(-1) === entryEnd && this.waiting.length > 0);
    this.flushing = undefined;
  }

  /** Gives the writes that it took. Rides out a brief fault of the store, since a tool's result cannot be made again. */
  private async storeEntry(): Promise<Queued<unknown>[] | undefined> {
    let writes: Queued<unknown>[] | undefined;
    const decide: Write = (change) => {
      writes ??= this.waiting.splice(0, this.waiting.indexOf(entryEnd) + 1 || Infinity);
      const mayWrite = !this.failed && holdsLease(change.state, this.token);
      for (const queued of writes) {
        queued.result = mayWrite ? queued.write(change) : undefined;
        if (!mayWrite) queued.ifLeaseIsLost?.(change);
      }
    };
    for (let pauseMs = beatMs; ; pauseMs *= 2) {
      try {
        this.cursor = (await this.shared.journal.update(this.sessionId, decide)).state.cursor;
        break;
      } catch (error) {
        if (!this.failed && !(error instanceof StoreUnreachable) && pauseMs < leaseMs / 2) {
          await sleep(this.shared.clock, pauseMs);
          continue;
        }
        this.fail(error);
        break;
      }
    }
    return writes;
  }

  private fail(error: unknown): void {
    [this.failed, this.waiting] = [true, []];
    this.onFailure(error);
  }
}
