import { type AttachmentTable, attachmentTable } from "./attachments.js";
import { type CounterTable, counterTable } from "./counters.js";
import { type KeyTable, keyTable } from "./keys.js";
import { type ListingTable, listingTable } from "./listings.js";
import type { Sql } from "./sql.js";
import { hourMs, type TallyTable, talliedHours, tallyTable } from "./tallies.js";

/** The tables beside the log. Each statement is written once, for both databases. */
export interface Tables extends AttachmentTable, CounterTable, KeyTable, ListingTable, TallyTable {
  /** Removes the rows whose time is up. */
  removeExpired(now: number): Promise<void>;
}

export function createTables(sql: Sql): Tables {
  return {
    ...attachmentTable(sql),
    ...counterTable(sql),
    ...keyTable(sql),
    ...listingTable(sql),
    ...tallyTable(sql),
    async removeExpired(now) {
      await sql("DELETE FROM sidecall_counters WHERE expire_time <= ?", [now]);
      await sql("DELETE FROM sidecall_attachments WHERE expire_time <= ?", [now]);
      await sql("DELETE FROM sidecall_tallies WHERE hour < ?", [Math.floor(now / hourMs) - talliedHours]);
    },
  };
}
