import { type Listing, places, type Store } from "./store.js";

export interface ListingFilter extends Partial<Pick<Listing, "tenantId" | "userId" | "runState" | "rating">> {
  /** Any of these. */
  agents?: readonly string[];
  /** Where the previous page ended. */
  after?: { updateTime: number; sessionId: string };
}

/** The sessions that match all that is given, most recently updated first. */
export async function findListings(
  store: Store,
  { tenantId, userId, runState, rating, agents, after }: ListingFilter,
  limit: number,
): Promise<(Listing & { sessionId: string })[]> {
  if (agents?.length === 0) return [];
  const conditions = ["true"];
  const values: unknown[] = [];
  const where = (condition: string, ...given: unknown[]): void => {
    if (given[0] === undefined) return;
    conditions.push(condition);
    values.push(...given);
  };
  where("tenant_id = ?", tenantId);
  where("user_id = ?", userId);
  where("run_state = ?", runState);
  where("rating = ?", rating);
  where(`agent IN (${places(agents?.length ?? 0)})`, ...(agents ?? []));
  where(
    "update_time <= ? AND (update_time < ? OR session < ?)",
    after?.updateTime,
    after?.updateTime,
    after?.sessionId,
  );
  return store.query(
    `SELECT session AS "sessionId", tenant_id AS "tenantId", user_id AS "userId", agent, title,
       run_state AS "runState", rating, update_time AS "updateTime"
     FROM sidecall_listings WHERE ${conditions.join(" AND ")} ORDER BY update_time DESC, session DESC LIMIT ?`,
    [...values, limit],
  );
}
