import { sliceRows } from "../pace.js";
import { places, removal, removeRows, type Sql, unlessPostponed } from "./sql.js";

/** An event on its way into the feed, with the append that caused it. */
export interface NewEvent {
  tenantId: string;
  time: number;
  /** It holds nothing that was said, and stays when its session is erased. */
  lasting: boolean;
  bytes: Uint8Array;
}

/**
 * Positions rise in the order in which events become readable, so a reader that remembers one misses nothing. Each is
 * at least the time in microseconds, so those given out after a restore are still beyond every reader.
 */
export interface EventTable {
  /** The next events after a position, and the highest position that has passed retention. */
  findEvents(after: number, now: number): Promise<{ events: EventPlace[]; hasMore: boolean; expired: number }>;
  /** Leaves out those that have gone with their session. */
  readEvents(positions: readonly number[]): Promise<Uint8Array[]>;
  removeEvents(before: number, now: number): Promise<void>;
}

interface EventPlace {
  position: number;
  tenantId: string;
  size: number;
}

export const eventRows = { table: "events", key: "position", blob: "bytes" };

export function positionAt(time: number): number {
  return Math.floor(time) * 1_000;
}

/** `placeEvents` gives positions to some of the events that have none, and says whether there may be more. */
export function eventTable(sql: Sql, placeEvents: (now: number) => Promise<boolean>): EventTable {
  async function removeThrough(last: number): Promise<void> {
    await sql("UPDATE sidecall_feed SET expired = ? WHERE expired < ?", [last, last], removal);
    await removeRows(sql, { table: "set_aside", key: "consumer, position" }, "position <= ?", [last]);
    await removeRows(sql, eventRows, "position BETWEEN 1 AND ?", [last]);
  }

  return {
    async findEvents(after, now) {
      const hasUnplaced = await placeEvents(now);
      const rows = await sql<EventPlace>(
        `SELECT position, tenant_id AS "tenantId", length(bytes) AS size FROM sidecall_events
         WHERE position > ? ORDER BY position LIMIT ${sliceRows}`,
        [after],
        { bulk: true },
      );
      // Read second, so that it covers whatever retention took before the rows were read.
      const [feed] = await sql<{ expired: number }>("SELECT expired FROM sidecall_feed", []);
      // PostgreSQL's driver gives a bigint as text.
      const events = rows.map((row) => ({ ...row, position: Number(row.position) }));
      return { events, hasMore: hasUnplaced || rows.length === sliceRows, expired: Number(feed?.expired) };
    },
    async readEvents(positions) {
      if (positions.length === 0) return [];
      const rows = await sql<{ bytes: Uint8Array }>(
        `SELECT bytes FROM sidecall_events AS event WHERE position IN (${places(positions.length)})
         AND (lasting OR NOT EXISTS (SELECT 1 FROM sidecall_erasures WHERE session = event.session)) ORDER BY position`,
        [...positions],
      );
      return rows.map(({ bytes }) => bytes);
    },
    async removeEvents(before, now) {
      while (await placeEvents(now));
      const text = "SELECT max(position) AS last FROM sidecall_events WHERE position BETWEEN 1 AND ?";
      const [found] = await sql<{ last: number | null }>(text, [positionAt(Math.max(0, before))]);
      if (!found?.last) return;
      await unlessPostponed(removeThrough(found.last));
    },
  };
}
