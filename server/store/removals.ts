import { sliceRows } from "../pace.js";
import { removeAttachments } from "./attachments.js";
import { eventRows } from "./events.js";
import { searchWeight } from "./search.js";
import { places, removal, removeRows, type Sql, unlessPostponed } from "./sql.js";
import { hourMs, talliedHours } from "./tallies.js";

/** A commit only notes what is to go. These remove it, a slice at a time, and may be run again after a crash. */
export interface Removals {
  /**
   * Removes all but the head of one erased session, or of every one. Gives false if the rest must wait for another
   * process to stop reading the SQLite file, in which case a later call finishes it.
   */
  purge(sessionId?: string): Promise<boolean>;
  /** Removes the rows whose time is up, and the items that have left their timelines. */
  removeExpired(now: number): Promise<void>;
}

/** What the databases do in their own ways. */
export interface LogRemoval {
  /** Given the places for some sessions' ids, the condition that matches their items and requests. */
  ofSessions(idPlaces: string): string;
  removeEntriesAndSetups(sessionIds: string[]): Promise<void>;
  /** Drops the database's own copies of what has been removed, or throws Postponed. */
  dropCopies(): Promise<void>;
}

const itemRows = { table: "items", key: "session, id", blob: "bytes" };
const searchRows = { table: "search_rows", key: "session, id", blob: "terms", weight: searchWeight };
const removedItemRows = { table: "removed_items", key: "session, id" };

export function createRemovals(sql: Sql, log: LogRemoval): Removals {
  async function purgeSessions(ids: string[]): Promise<void> {
    const named = `session IN (${places(ids.length)})`;
    await log.removeEntriesAndSetups(ids);
    for (const rows of [itemRows, searchRows, removedItemRows, { table: "requests", key: "session, id" }]) {
      await removeRows(sql, rows, log.ofSessions(places(ids.length)), ids);
    }
    await removeRows(sql, eventRows, `${named} AND NOT lasting`, ids);
    await removeAttachments(sql, named, ids);
    await log.dropCopies();
    await sql(`DELETE FROM sidecall_erasures WHERE ${named}`, ids, removal);
  }

  async function purge(sessionId?: string): Promise<void> {
    for (;;) {
      const rows = await sql<{ session: string }>(
        `SELECT session FROM sidecall_erasures ${sessionId ? "WHERE session = ?" : ""} LIMIT ${sliceRows}`,
        sessionId ? [sessionId] : [],
      );
      if (rows.length === 0) return;
      await purgeSessions(rows.map(({ session }) => session));
    }
  }

  async function removeExpired(now: number): Promise<void> {
    await removeRows(sql, { table: "counters", key: "name, expire_time" }, "expire_time <= ?", [now]);
    await removeAttachments(sql, "expire_time <= ?", [now]);
    const tallies = { table: "tallies", key: "hour, tenant_id, agent, measure, tool" };
    await removeRows(sql, tallies, "hour < ?", [Math.floor(now / hourMs) - talliedHours]);
    const ofItems = [itemRows, searchRows];
    for (const rows of ofItems) {
      await removeRows(sql, rows, "(session, id) IN (SELECT session, id FROM sidecall_removed_items)", []);
    }
    const isGone = ofItems.map(
      ({ table }) => `NOT EXISTS (SELECT 1 FROM sidecall_${table}
        WHERE session = sidecall_removed_items.session AND id = sidecall_removed_items.id)`,
    );
    await removeRows(sql, removedItemRows, isGone.join(" AND "), []);
  }

  return {
    purge: (sessionId) => unlessPostponed(purge(sessionId)),
    removeExpired: async (now) => void (await unlessPostponed(removeExpired(now))),
  };
}
