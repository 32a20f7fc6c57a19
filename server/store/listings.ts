import { type Clue, conditionsOf, type SearchDialect } from "./search.js";
import { places, type Sql, where } from "./sql.js";

export interface Owner {
  /** Empty for a user who has no tenant. */
  tenantId: string;
  userId: string;
}

export function ownerOf({ userId, tenantId = "" }: { userId: string; tenantId?: string }): Owner {
  return { userId, tenantId };
}

/** What sessions are found and sorted by. */
export interface Listing extends Owner {
  agent: string;
  title: string;
  runState: number;
  rating: number;
  updateTime: number;
  /** 0 if the user has seen all. */
  unreadCursor: number;
  /** These four are 0 or empty, unless a handoff is open. */
  handoffState: number;
  handoffTime: number;
  handoffJson: string;
  awaitsReply: number;
  /** For a subagent's session, the one that started it. Otherwise empty. */
  parent: string;
}

export type StoredListing = Listing & { sessionId: string; changeTime: number };

/** In the table's order, after `session`. The types are PostgreSQL's. */
export const listingColumns = (
  [
    ["tenantId", "tenant_id", "text"],
    ["userId", "user_id", "text"],
    ["agent", "agent", "text"],
    ["title", "title", "text"],
    ["runState", "run_state", "int"],
    ["rating", "rating", "int"],
    ["updateTime", "update_time", "float8"],
    ["changeTime", "change_time", "float8"],
    ["unreadCursor", "unread_cursor", "int"],
    ["handoffState", "handoff_state", "int"],
    ["handoffTime", "handoff_time", "float8"],
    ["handoffJson", "handoff", "text"],
    ["awaitsReply", "awaits_reply", "int"],
    ["parent", "parent", "text"],
  ] as const
).map(([field, name, type]) => ({ field, name, type }));

export interface ListingFilter extends Partial<Pick<Listing, "tenantId" | "userId" | "runState">> {
  /** Any of these. */
  agents?: readonly string[];
  onlyUnread?: boolean;
  /** Gives the sessions of this one's subagents, which are otherwise left out. */
  parent?: string;
  /** Gives subagents' sessions among the others. */
  withChildren?: boolean;
  /** All of these. */
  clues?: readonly Clue[];
  /** Where the previous page ended. */
  after?: { updateTime: number; sessionId: string };
}

interface HandoffFilter extends Partial<Pick<Listing, "tenantId" | "agent" | "handoffState">> {
  /** Where the previous page ended. */
  after?: { handoffTime: number; sessionId: string };
}

export interface ListingTable {
  /** The sessions that match all that is given, most recently updated first. */
  findListings(filter: ListingFilter, limit: number): Promise<StoredListing[]>;
  /** Those that have an open handoff, oldest handoff first. */
  findHandoffs(filter: HandoffFilter, limit: number): Promise<StoredListing[]>;
  listingsChangedSince(time: number): Promise<StoredListing[]>;
}

export function listingTable(sql: Sql, dialect: SearchDialect): ListingTable {
  const columns = listingColumns.map(({ field, name }) => `${name} AS "${field}"`);
  const select = `SELECT session AS "sessionId", ${columns} FROM sidecall_listings`;
  return {
    async findListings(
      { tenantId, userId, runState, agents, onlyUnread, parent, withChildren, clues = [], after },
      limit,
    ) {
      if (agents?.length === 0) return [];
      const { text, values } = where(
        ["tenant_id = ?", tenantId],
        ["user_id = ?", userId],
        // A handoff stops the run, but that is not where the session stands.
        ["run_state = ? AND handoff_state = 0", runState],
        ["parent = ?", parent],
        [`agent IN (${places(agents?.length ?? 0)})`, ...(agents ?? [])],
        [
          "update_time <= ? AND (update_time < ? OR session < ?)",
          after?.updateTime,
          after?.updateTime,
          after?.sessionId,
        ],
        // A session has changed no earlier than its last item.
        ["update_time >= ?", clues.find(({ since }) => since)?.since],
        ...(await conditionsOf(sql, dialect, clues)),
      );
      // Spelled out, so that the partial indexes apply.
      const kinds = `${withChildren ? "true" : `parent ${parent ? "<>" : "="} ''`} ${onlyUnread ? "AND unread_cursor > 0" : ""}`;
      return sql(`${select} WHERE ${text} AND ${kinds} ORDER BY update_time DESC, session DESC LIMIT ?`, [
        ...values,
        limit,
      ]);
    },
    findHandoffs({ tenantId, agent, handoffState, after }, limit) {
      const { text, values } = where(
        ["tenant_id = ?", tenantId],
        ["agent = ?", agent],
        ["handoff_state = ?", handoffState],
        ["(handoff_time, session) > (?, ?)", after?.handoffTime, after?.sessionId],
      );
      return sql(`${select} WHERE handoff_time > 0 AND ${text} ORDER BY handoff_time, session LIMIT ?`, [
        ...values,
        limit,
      ]);
    },
    listingsChangedSince: (time) => sql(`${select} WHERE change_time > 0 AND change_time >= ? AND parent = ''`, [time]),
  };
}
