import type { User } from "../sdk/contract/tool.js";
import { fullIdOf } from "./full-id.js";

/** A part of a budget that is in use. */
export interface Hold {
  /** Gives back what has turned out not to be needed. */
  shrinkTo(bytes: number): void;
  release(): void;
}

/** Visitors cost nothing to make, so those at one address count as one. */
export type Holder = Pick<User, "userId" | "tenantId"> & { address?: string };

interface Waiter {
  bytes: number;
  admit(): void;
}

/**
 * Bounds the bytes that one kind of work has in memory, and queues the rest. No user may hold more than `share`, and
 * whoever holds least goes next. Work that is too big for a limit by itself goes when it has that limit to itself.
 */
export class Budget {
  private used = 0;
  private readonly held = new Map<string, number>();
  /** In the order in which users were last served. */
  private readonly lines = new Map<string, Waiter[]>();

  constructor(
    private readonly total: number,
    private readonly share: number,
  ) {}

  /** Waits for room, or rejects once `signal` aborts. */
  take(holder: Holder, bytes: number, signal?: AbortSignal): Promise<Hold> {
    const name = holder.address || fullIdOf(holder);
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const line = this.lines.get(name) ?? [];
      const leave = (): void => {
        line.splice(line.indexOf(waiter), 1);
        if (line.length === 0) this.lines.delete(name);
        reject(signal?.reason);
        this.serve();
      };
      const admit = (): void => {
        signal?.removeEventListener("abort", leave);
        resolve(this.hold(name, bytes));
      };
      const waiter = { bytes, admit };
      signal?.addEventListener("abort", leave, { once: true });
      line.push(waiter);
      this.lines.set(name, line);
      this.serve();
    });
  }

  private hold(name: string, taken: number): Hold {
    let bytes = taken;
    this.add(name, bytes);
    const shrinkTo = (less: number): void => {
      if (less >= bytes) return;
      this.add(name, less - bytes);
      bytes = less;
      this.serve();
    };
    return { shrinkTo, release: () => shrinkTo(0) };
  }

  private add(name: string, bytes: number): void {
    const held = (this.held.get(name) ?? 0) + bytes;
    this.used += bytes;
    if (held > 0) this.held.set(name, held);
    else this.held.delete(name);
  }

  private serve(): void {
    // Smaller work does not overtake the next in line, which would then never find room.
    for (let next = this.next(); next && fits(this.used, next.waiter.bytes, this.total); next = this.next()) {
      const { name, line, waiter } = next;
      line.shift();
      this.lines.delete(name);
      if (line.length > 0) this.lines.set(name, line);
      waiter.admit();
    }
  }

  private next() {
    let next: { name: string; line: Waiter[]; waiter: Waiter; held: number } | undefined;
    for (const [name, line] of this.lines) {
      const [waiter, held] = [line[0] as Waiter, this.held.get(name) ?? 0];
      if (fits(held, waiter.bytes, this.share) && held < (next?.held ?? Infinity)) next = { name, line, waiter, held };
    }
    return next;
  }
}

function fits(used: number, bytes: number, limit: number): boolean {
  return used === 0 || used + bytes <= limit;
}
