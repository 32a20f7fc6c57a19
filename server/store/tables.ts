import { type AttachmentTable, attachmentTable } from "./attachments.js";
import { type ConsumerTable, consumerTable } from "./consumers.js";
import { type CounterTable, counterTable } from "./counters.js";
import { type EventTable, eventTable } from "./events.js";
import { type GrantTable, grantTable } from "./grants.js";
import { type KeyTable, keyTable } from "./keys.js";
import { type ListingTable, listingTable } from "./listings.js";
import { createRemovals, type LogRemoval, type Removals } from "./removals.js";
import { type SearchDialect, type SearchTable, searchTable } from "./search.js";
import type { Sql } from "./sql.js";
import { type TallyTable, tallyTable } from "./tallies.js";
import { type UserStateTable, userStateTable } from "./user-states.js";

/** The tables beside the log. Each statement is written once, for both databases. */
export interface Tables
  extends AttachmentTable,
    ConsumerTable,
    CounterTable,
    EventTable,
    GrantTable,
    KeyTable,
    ListingTable,
    Removals,
    SearchTable,
    TallyTable,
    UserStateTable {}

export function createTables(
  sql: Sql,
  log: LogRemoval,
  search: SearchDialect,
  placeEvents: (now: number) => Promise<boolean>,
): Tables {
  return {
    ...attachmentTable(sql),
    ...consumerTable(sql),
    ...counterTable(sql),
    ...eventTable(sql, placeEvents),
    ...grantTable(sql, () => log.dropCopies()),
    ...keyTable(sql),
    ...listingTable(sql, search),
    ...createRemovals(sql, log),
    ...searchTable(sql, search),
    ...tallyTable(sql),
    ...userStateTable(sql, () => log.dropCopies()),
  };
}
