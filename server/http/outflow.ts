import type { Clock, Timer } from "../clock.js";
import type { Reply } from "./http.js";

// A response stays in memory until its reader has taken it, so a reader who stops must not be waited for without end.

const lookMs = 1_000;
/** How many looks in a row may find that a reader has taken nothing. */
const maxIdleLooks = 30;
/** What all readers together may leave waiting. Past it, those who have been still for longest are cut off. */
const maxWaitingBytes = 32 * 1024 * 1024;
/** A large message is handed on in pieces, which tells a slow reader from one that has stopped. */
const pieceBytes = 64 * 1024;

/** One response's body, on its way out. */
class Outflow implements AsyncIterableIterator<Uint8Array> {
  /** The size of the message that its reader has yet to finish. 0 while the server has nothing to send. */
  waitingBytes = 1;
  idleLooks = 0;

  private rest: Uint8Array | undefined;
  private wasCut = false;

  constructor(
    private readonly open: Set<Outflow>,
    private readonly source: AsyncIterator<Uint8Array>,
    readonly signal: AbortSignal,
    readonly isBudgeted: boolean | undefined,
    private readonly onEnd: (() => void) | undefined,
    private readonly disconnect: (() => void) | undefined,
  ) {}

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Uint8Array>> {
    if (this.wasCut) return Promise.reject(new Error("the response was not read in time"));
    this.idleLooks = 0;
    if (this.rest) return Promise.resolve(this.pieceOf(this.rest));
    this.waitingBytes = 0;
    return this.source.next().then(this.take, this.fail);
  }

  async return(): Promise<IteratorResult<Uint8Array>> {
    this.end();
    await this.source.return?.();
    return { done: true, value: undefined };
  }

  cut(): void {
    this.wasCut = true;
    this.disconnect?.();
    this.return().catch(() => {});
  }

  private readonly take = (next: IteratorResult<Uint8Array>): IteratorResult<Uint8Array> => {
    if (next.done) this.end();
    else this.waitingBytes = next.value.length;
    return this.waitingBytes > pieceBytes ? this.pieceOf(next.value) : next;
  };

  private readonly fail = (error: unknown): never => {
    this.end();
    throw error;
  };

  private pieceOf(bytes: Uint8Array): IteratorResult<Uint8Array> {
    this.rest = bytes.length > pieceBytes ? bytes.subarray(pieceBytes) : undefined;
    return { done: false, value: bytes.subarray(0, pieceBytes) };
  }

  private end(): void {
    this.rest = undefined;
    if (this.open.delete(this)) this.onEnd?.();
  }
}

/** Gives the function that watches a reply's body. `disconnect` ends its connection, where the host allows that. */
export function createOutflows(clock: Clock) {
  const open = new Set<Outflow>();
  let timer: Timer | undefined;

  function look(): void {
    const waiting: Outflow[] = [];
    for (const each of open) {
      if (each.waitingBytes === 0) continue;
      if (each.signal.aborted || ++each.idleLooks > maxIdleLooks) each.cut();
      else if (!each.isBudgeted) waiting.push(each);
    }
    let excess = waiting.reduce((sum, { waitingBytes }) => sum + waitingBytes, -maxWaitingBytes);
    if (excess > 0) waiting.sort((a, b) => b.idleLooks - a.idleLooks || b.waitingBytes - a.waitingBytes);
    for (const each of waiting) {
      if (excess <= 0) break;
      excess -= each.waitingBytes;
      each.cut();
    }
    if (open.size > 0) return;
    timer?.cancel();
    timer = undefined;
  }

  return (reply: Reply, signal: AbortSignal, disconnect?: () => void): Reply["body"] => {
    if (!reply.body) return void reply.onEnd?.();
    const outflow = new Outflow(
      open,
      reply.body[Symbol.asyncIterator](),
      signal,
      reply.isBudgeted,
      reply.onEnd,
      disconnect,
    );
    open.add(outflow);
    timer ??= clock.every(lookMs, look).unref();
    return outflow;
  };
}
