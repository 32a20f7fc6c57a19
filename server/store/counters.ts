import { createHash } from "node:crypto";
import { batched } from "./batch.js";
import { places, type Store, StoreFull } from "./store.js";

/** An amount that counts under a name until its time. */
export interface Charge {
  name: string;
  amount: number;
  expireTime: number;
}

/** Adds a charge, and gives all that now counts under its name, on any server. Two callers never get the same room. */
export type Count = (charge: Charge) => Promise<number>;

interface Row {
  name: string;
  expire_time: number;
  amount: number;
}

export function createCounters(store: Store): Count {
  /** Gives the rows that it changed, as it left them. */
  async function add(charges: Charge[]): Promise<Row[]> {
    const rows = new Map<string, [string, number, number]>();
    for (const { name, expireTime, amount } of charges) {
      const key = keyOf({ name, expire_time: expireTime });
      if (amount !== 0) rows.set(key, [name, expireTime, amount + (rows.get(key)?.[2] ?? 0)]);
    }
    if (rows.size === 0) return [];
    return store.query(
      `INSERT INTO sidecall_counters VALUES ${places(rows.size, "(?, ?, ?)")}
       ON CONFLICT (name, expire_time) DO UPDATE
       SET amount = excluded.amount + CASE WHEN sidecall_counters.amount < 0 THEN 0 ELSE sidecall_counters.amount END
       RETURNING name, expire_time, amount`,
      // In order, so that two servers' batches cannot deadlock.
      [...rows.keys()].sort().flatMap((key) => rows.get(key)),
      { durable: false },
    );
  }

  return batched(async (named: Charge[]) => {
    const charges = named.map((charge) => ({ ...charge, name: digestOf(charge.name) }));
    const totals = new Map<string, number>();
    const changed = await add(charges).catch((error) => {
      if (!(error instanceof StoreFull)) throw error;
      // Reads are charged too, and must go on. These charges count only now.
      for (const { name, amount } of charges) totals.set(name, (totals.get(name) ?? 0) + amount);
      return [];
    });
    const added = new Map(changed.map((row) => [keyOf(row), row]));
    const rows = await store.query<Row>(
      `SELECT name, expire_time, amount FROM sidecall_counters WHERE expire_time > ? AND name IN (${places(charges.length)})`,
      [Date.now(), ...charges.map(({ name }) => name)],
    );
    for (const row of rows) {
      // What another server has added to the row since is behind these charges, and must not take their room.
      const { amount } = added.get(keyOf(row)) ?? row;
      // A row below zero has the refund of a charge that a full disk did not keep, and gives no extra room.
      totals.set(row.name, (totals.get(row.name) ?? 0) + Math.max(0, amount));
    }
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

function keyOf({ name, expire_time }: Omit<Row, "amount">): string {
  return `${expire_time} ${name}`;
}

/** A name holds a user's id or address, and its row outlasts their deleted sessions. */
function digestOf(name: string): string {
  return createHash("sha256").update(name).digest("base64url").slice(0, 22);
}
