import type { Store } from "./store.js";
import { hourMs, talliedHours } from "./tallies.js";

/** The tables beside the log whose rows have an end. */
const tables = ["counters", "attachments"];

export async function removeExpired(store: Store, now: number): Promise<void> {
  for (const table of tables) await store.query(`DELETE FROM sidecall_${table} WHERE expire_time <= ?`, [now]);
  await store.query("DELETE FROM sidecall_tallies WHERE hour < ?", [Math.floor(now / hourMs) - talliedHours]);
}
