import { Code, ConnectError } from "@connectrpc/connect";
import { readAllBytes, type UniversalServerRequest } from "@connectrpc/connect/protocol";
import type { Budget, Hold, Holder } from "../budget.js";
import type { Clock } from "../clock.js";
import { Deadline, unlessAborted } from "../deadline.js";

/** A body of up to this size is quick to decode, whatever is in it, and needs no room. */
export const smallBodyBytes = 16 * 1024;

/** A sender who holds room must bring `smallBodyBytes` this often, or else others would wait for ever. */
const patienceMs = 20_000;

/** Where the bodies of one kind of request wait for memory. */
export interface BodyRoom {
  budget: Budget;
  /** The most that one body may be, once decompressed. */
  maxBytes: number;
  clock: Clock;
}

/** A request's body, which stays in the network's buffers until there is room for it. Release it once it is done with. */
export interface HeldBody extends Hold {
  /** Waits for room, and then gives the body as it arrives. */
  open(): Promise<AsyncIterable<Uint8Array>>;
  /** Waits for room, and then gives all of it. */
  readAll(): Promise<Uint8Array>;
}

export function bodyInRoom(
  { budget, maxBytes, clock }: BodyRoom,
  holder: Holder,
  request: UniversalServerRequest,
  isCompressed = false,
): HeldBody {
  const body = request.body as AsyncIterable<Uint8Array>;
  const length = request.header.get("Content-Length");
  let hold: Hold | undefined;
  const isReleased = new AbortController();

  async function open(): Promise<AsyncIterable<Uint8Array>> {
    const chunks = body[Symbol.asyncIterator]();
    const start: Uint8Array[] = [];
    let [bytes, hasEnded] = [0, false];
    while (bytes <= smallBodyBytes) {
      const next = await chunks.next();
      hasEnded = next.done === true;
      if (hasEnded) break;
      start.push(next.value);
      bytes += next.value.length;
    }
    if (isCompressed || !hasEnded) {
      const declared = (!isCompressed && Number(length)) || maxBytes;
      hold = await budget.take(holder, Math.min(declared, maxBytes), request.signal);
      // Connect gives up on a request whose own deadline passes.
      if (isReleased.signal.aborted) hold.release();
      isReleased.signal.throwIfAborted();
    }
    return (async function* () {
      yield* start;
      if (!hasEnded) yield* briskly(chunks);
    })();
  }

  async function* briskly(chunks: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
    const deadline = new Deadline(clock, isReleased.signal, patienceMs, tooSlow);
    try {
      for (let bytes = 0; ; ) {
        const next = await unlessAborted(chunks.next(), deadline.signal);
        if (next.done) return;
        bytes += next.value.length;
        if (bytes >= smallBodyBytes) deadline.extend();
        bytes %= smallBodyBytes;
        yield next.value;
      }
    } finally {
      deadline.clear();
    }
  }

  return {
    open,
    // `readAllBytes` refuses a length that is too long at once, and sets memory aside for any other.
    readAll: async () => readAllBytes(Number(length) > maxBytes ? body : await open(), maxBytes, length),
    shrinkTo: (bytes) => hold?.shrinkTo(bytes),
    release() {
      // With no reason, aborting would make an error and its stack for each request.
      isReleased.abort(null);
      hold?.release();
    },
  };
}

function tooSlow(): ConnectError {
  return new ConnectError(`the body brought under 16 kB in ${patienceMs / 1_000} s`, Code.DeadlineExceeded);
}
