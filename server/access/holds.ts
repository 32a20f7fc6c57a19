import type { Clock, Timer } from "../clock.js";
import type { Charge, Count } from "../store/counters.js";

// An open stream counts for as long as its server keeps renewing the count, so a crash leaves nothing for long.

const leaseMs = 30_000;
/** Charges that lapse together share a row. */
const grainMs = 5_000;
const renewAtMs = 15_000;

export function leaseEnd(now: number): number {
  return Math.ceil((now + leaseMs) / grainMs) * grainMs;
}

export function createHolds(count: Count, clock: Clock) {
  const holds = new Set<Charge[]>();
  const releasing = new Set<Promise<unknown>>();
  let timer: Timer | undefined;

  // If the store fails, a count is wrong until the next renewal.
  const add = (charges: Charge[], sign: number): Promise<unknown> =>
    Promise.allSettled(charges.map((charge) => count({ ...charge, amount: sign * charge.amount })));

  function renew(): void {
    const now = clock.now();
    for (const charges of holds) {
      if (!charges.some(({ expireTime }) => expireTime - now <= renewAtMs)) continue;
      void add(charges, -1);
      for (const charge of charges) charge.expireTime = leaseEnd(now);
      void add(charges, 1);
    }
  }

  function release(charges: Charge[]): void {
    if (!holds.delete(charges)) return;
    const released: Promise<unknown> = add(charges, -1).then(() => releasing.delete(released));
    releasing.add(released);
    if (holds.size > 0) return;
    timer?.cancel();
    timer = undefined;
  }

  return {
    /** Keeps charges that have been made counting. Gives the function that gives them back. */
    keep(charges: Charge[]): () => void {
      holds.add(charges);
      timer ??= clock.every(grainMs, renew).unref();
      return () => release(charges);
    },
    /** Gives all back, and resolves once that is stored. */
    async close(): Promise<void> {
      for (const charges of holds) release(charges);
      await Promise.all(releasing);
    },
  };
}
