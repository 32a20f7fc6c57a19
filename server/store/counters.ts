import { createHash } from "node:crypto";
import { batched } from "./batch.js";
import { places, type Store } from "./store.js";

/** An amount that counts under a name until its time. */
export interface Charge {
  name: string;
  amount: number;
  expireTime: number;
}

/** Adds a charge, and gives all that now counts under its name, on any server. Two callers never get the same room. */
export type Count = (charge: Charge) => Promise<number>;

export function createCounters(store: Store): Count {
  async function add(charges: Charge[]): Promise<void> {
    const rows = new Map<string, [string, number, number]>();
    for (const { name, expireTime, amount } of charges) {
      const key = `${expireTime} ${name}`;
      if (amount !== 0) rows.set(key, [name, expireTime, amount + (rows.get(key)?.[2] ?? 0)]);
    }
    if (rows.size === 0) return;
    await store.query(
      `INSERT INTO sidecall_counters VALUES ${places(rows.size, "(?, ?, ?)")}
       ON CONFLICT (name, expire_time) DO UPDATE SET amount = sidecall_counters.amount + excluded.amount`,
      // In order, so that two servers' batches cannot deadlock.
      [...rows.keys()].sort().flatMap((key) => rows.get(key)),
      { durable: false },
    );
  }

  return batched(async (named: Charge[]) => {
    const charges = named.map((charge) => ({ ...charge, name: digestOf(charge.name) }));
    await add(charges);
    const rows = await store.query<{ name: string; total: number }>(
      `SELECT name, sum(amount) AS total FROM sidecall_counters
       WHERE expire_time > ? AND name IN (${places(charges.length)}) GROUP BY name`,
      [Date.now(), ...charges.map(({ name }) => name)],
    );
    const totals = new Map(rows.map(({ name, total }) => [name, total]));
    // Each is told the total without those behind it in the batch.
    return charges
      .toReversed()
      .map(({ name, amount }) => {
        const total = totals.get(name) ?? 0;
        totals.set(name, total - amount);
        return total;
      })
      .reverse();
  });
}

/** A name holds a user's id or address, and its row outlasts their deleted sessions. */
function digestOf(name: string): string {
  return createHash("sha256").update(name).digest("base64url").slice(0, 22);
}
