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
}

export interface ListingFilter extends Partial<Pick<Listing, "tenantId" | "userId" | "runState" | "rating">> {
  /** Any of these. */
  agents?: readonly string[];
  /** Where the previous page ended. */
  after?: { updateTime: number; sessionId: string };
}

export interface ListingTable {
  /** The sessions that match all that is given, most recently updated first. */
  findListings(filter: ListingFilter, limit: number): Promise<(Listing & { sessionId: string })[]>;
}

export function listingTable(sql: Sql): ListingTable {
  return {
    async findListings({ tenantId, userId, runState, rating, agents, after }, limit) {
      if (agents?.length === 0) return [];
      const { text, values } = where(
        ["tenant_id = ?", tenantId],
        ["user_id = ?", userId],
        ["run_state = ?", runState],
        ["rating = ?", rating],
        [`agent IN (${places(agents?.length ?? 0)})`, ...(agents ?? [])],
        [
          "update_time <= ? AND (update_time < ? OR session < ?)",
          after?.updateTime,
          after?.updateTime,
          after?.sessionId,
        ],
      );
      return sql(
        `SELECT session AS "sessionId", tenant_id AS "tenantId", user_id AS "userId", agent, title,
           run_state AS "runState", rating, update_time AS "updateTime"
         FROM sidecall_listings WHERE ${text} ORDER BY update_time DESC, session DESC LIMIT ?`,
        [...values, limit],
      );
    },
  };
}
