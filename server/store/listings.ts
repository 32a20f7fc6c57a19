import { places, type Sql, where } from "./sql.js";

export interface Owner {
  /** Empty for a user who has no tenant. */
  tenantId: string;
  userId: string;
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

export interface ListingFilter extends Partial<Pick<Listing, "tenantId" | "userId" | "runState" | "rating">> {
  /** Any of these. */
  agents?: readonly string[];
  onlyUnread?: boolean;
  /** Gives the sessions of this one's subagents, which are otherwise left out. */
  parent?: string;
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

export function listingTable(sql: Sql): ListingTable {
  const columns = listingColumns.map(({ field, name }) => `${name} AS "${field}"`);
  const select = `SELECT session AS "sessionId", ${columns} FROM sidecall_listings`;
  return {
    async findListings({ tenantId, userId, runState, rating, agents, onlyUnread, parent, after }, limit) {
      if (agents?.length === 0) return [];
      const { text, values } = where(
        ["tenant_id = ?", tenantId],
        ["user_id = ?", userId],
        ["run_state = ?", runState],
        ["rating = ?", rating],
        ["parent = ?", parent],
        [`agent IN (${places(agents?.length ?? 0)})`, ...(agents ?? [])],
        [
          "update_time <= ? AND (update_time < ? OR session < ?)",
          after?.updateTime,
          after?.updateTime,
          after?.sessionId,
        ],
      );
      // Spelled out, so that the partial indexes apply.
      const kinds = `parent ${parent ? "<>" : "="} '' ${onlyUnread ? "AND unread_cursor > 0" : ""}`;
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
