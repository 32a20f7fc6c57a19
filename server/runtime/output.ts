import { setTimeout as delay } from "node:timers/promises";
import { type Change, leaseMs } from "../engine/change.js";
import { holdsLease } from "../engine/state.js";
import { StoreUnreachable } from "../store/store.js";
import type { Journal } from "./journal.js";
import type { Extras } from "./seal.js";

/** One piece of a job's output. It may be applied more than once, each time to a fresh change. */
export type Write = (change: Change, extras: Extras) => void;

/** How a job writes to its session. Nothing is written once the job has lost its lease. */
export interface Output {
  /** Writes at once after a quiet spell, and otherwise on the next beat. */
  write(write: Write): void;
  /** Whether this is the last write and is still waiting, so that more text can be added to it. */
  isLast(write: Write): boolean;
  /** Writes now, after all that is waiting. Resolves once it is stored or the job is over. */
  commit(write: Write): Promise<void>;
}

export type OpenOutput = (sessionId: string, token: string, onFailure: (error: unknown) => void) => Output;

/** Under 50 ms even with a timer's drift. All streams keep one beat, so that they share each commit. */
const beatMs = 48;

export function createOutputs(journal: Journal): OpenOutput {
  /** Each flushes its output, and says whether there was anything to flush. */
  const busy = new Set<() => boolean>();
  let beat: NodeJS.Timeout | undefined;

  function onBeat(): void {
    for (const flushIfAny of busy) if (!flushIfAny()) busy.delete(flushIfAny);
    if (busy.size > 0) return;
    clearInterval(beat);
    beat = undefined;
  }

  return (sessionId, token, onFailure) => {
    let waiting: Write[] = [];
    let flushing: Promise<void> | undefined;
    let failed = false;

    /** Rides out a brief fault of the store, since a tool's result cannot be made again. */
    async function store(): Promise<void> {
      let writes: Write[] | undefined;
      const decide: Write = (change, extras) => {
        if (!writes) [writes, waiting] = [waiting, []];
        if (!failed && holdsLease(change.state, token)) for (const write of writes) write(change, extras);
      };
      for (let pauseMs = beatMs; ; pauseMs *= 2) {
        try {
          await journal.update(sessionId, decide);
          break;
        } catch (error) {
          if (!failed && !(error instanceof StoreUnreachable) && pauseMs < leaseMs / 2) {
            await delay(pauseMs);
            continue;
          }
          [failed, waiting] = [true, []];
          onFailure(error);
          break;
        }
      }
      flushing = undefined;
    }

    // One flush at a time, so that nothing is stored after a part that was not.
    function flush(): Promise<void> {
      if (flushing) return flushing.then(() => (waiting.length > 0 ? flush() : flushing));
      flushing = store();
      return flushing;
    }

    function flushIfAny(): boolean {
      if (waiting.length === 0) return false;
      if (!flushing) void flush();
      return true;
    }

    return {
      write(write) {
        waiting.push(write);
        if (busy.has(flushIfAny)) return;
        busy.add(flushIfAny);
        beat ??= setInterval(onBeat, beatMs);
        void flush();
      },
      isLast: (write) => waiting.at(-1) === write,
      commit(write) {
        waiting.push(write);
        return flush();
      },
    };
  };
}
