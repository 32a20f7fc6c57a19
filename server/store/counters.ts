import { createHash } from "node:crypto";
import { type Clock, systemClock } from "../clock.js";
import { batched } from "./batch.js";
import { places, type Sql } from "./sql.js";
import { StoreFull } from "./store.js";

/** An amount that counts under a name until its time. */
export interface Charge {
  name: string;
  amount: number;
  expireTime: number;
}

/** Adds a charge, and gives all that now counts under its name, on any server. Two callers never get the same room. */
export type Count = (charge: Charge) => Promise<number>;

export interface CounterTable {
  /** Adds each amount to the row of its name and time, and gives those rows as it left them. No two may share a row. */
  addCharges(charges: readonly Charge[]): Promise<Charge[]>;
  /** The rows under these names that have not expired. */
  findCharges(names: readonly string[], now: number): Promise<Charge[]>;
}

export function counterTable(sql: Sql): CounterTable {
  const columns = `name, expire_time AS "expireTime", amount`;
  return {
    addCharges: (charges) =>
      sql(
        `INSERT INTO sidecall_counters VALUES ${places(charges.length, "(?, ?, ?)")}
         ON CONFLICT (name, expire_time) DO UPDATE
         SET amount = excluded.amount + CASE WHEN sidecall_counters.amount < 0 THEN 0 ELSE sidecall_counters.amount END
         RETURNING ${columns}`,
        charges
          // In order, so that two servers' batches cannot deadlock.
          .toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))
          .flatMap(({ name, expireTime, amount }) => [name, expireTime, amount]),
        { durable: false },
      ),
    findCharges: (names, now) =>
      sql(`SELECT ${columns} FROM sidecall_counters WHERE expire_time > ? AND name IN (${places(names.length)})`, [
        now,
        ...names,
      ]),
  };
}

export function createCounters(store: CounterTable, clock: Clock = systemClock): Count {
  /** Gives the rows that it changed, as it left them. */
  async function add(charges: Charge[]): Promise<Charge[]> {
    const rows = new Map<string, Charge>();
    for (const charge of charges) {
      const key = keyOf(charge);
      if (charge.amount !== 0) rows.set(key, { ...charge, amount: charge.amount + (rows.get(key)?.amount ?? 0) });
    }
    return rows.size === 0 ? [] : store.addCharges([...rows.values()]);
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
    const rows = await store.findCharges(
      charges.map(({ name }) => name),
      clock.now(),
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

function keyOf({ name, expireTime }: Charge): string {
  return `${expireTime} ${name}`;
}

/** A name holds a user's id or address, and its row outlasts their deleted sessions. */
function digestOf(name: string): string {
  return createHash("sha256").update(name).digest("base64url").slice(0, 22);
}
