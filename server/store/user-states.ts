import type { Owner } from "./listings.js";
import { removeRows, type Sql, unlessPostponed } from "./sql.js";

/** The shared states of the user's scope. The store never looks inside the bytes. */
export interface UserStateTable {
  /** The one with this name, or all of them. */
  findUserStates(owner: Owner, name?: string): Promise<Uint8Array[]>;
  /** Takes it only if `version` is the next. Says whether it did. */
  saveUserState(
    owner: Owner,
    state: { name: string; version: number; bytes: Uint8Array },
    now: number,
  ): Promise<boolean>;
  /** Gives false as `purge` does. */
  removeUserStates(owner: Owner): Promise<boolean>;
  /** Removes those that have not changed since then, and whose user has no session left. */
  removeIdleUserStates(since: number): Promise<void>;
}

const rows = { table: "user_states", key: "user_id, tenant_id, name", blob: "bytes" };

export function userStateTable(sql: Sql, dropCopies: () => Promise<void>): UserStateTable {
  return {
    async findUserStates({ userId, tenantId }, name) {
      const found = await sql<{ bytes: Uint8Array }>(
        `SELECT bytes FROM sidecall_user_states WHERE user_id = ? AND tenant_id = ? AND name = coalesce(?, name)
         ORDER BY name`,
        [userId, tenantId, name ?? null],
      );
      return found.map(({ bytes }) => bytes);
    },
    async saveUserState({ userId, tenantId }, { name, version, bytes }, now) {
      const saved = await sql(
        version === 1
          ? `INSERT INTO sidecall_user_states (version, update_time, bytes, user_id, tenant_id, name)
             VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING name`
          : `UPDATE sidecall_user_states SET version = ?, update_time = ?, bytes = ?
             WHERE user_id = ? AND tenant_id = ? AND name = ? AND version = ? RETURNING name`,
        [version, now, bytes, userId, tenantId, name, ...(version === 1 ? [] : [version - 1])],
      );
      return saved.length > 0;
    },
    async removeUserStates({ userId, tenantId }) {
      const text = "DELETE FROM sidecall_user_states WHERE user_id = ? AND tenant_id = ? RETURNING name";
      const removed = await sql(text, [userId, tenantId], { frees: true });
      return removed.length === 0 || unlessPostponed(dropCopies());
    },
    async removeIdleUserStates(since) {
      const sessions = `SELECT 1 FROM sidecall_listings
        WHERE user_id = sidecall_user_states.user_id AND tenant_id = sidecall_user_states.tenant_id`;
      await unlessPostponed(removeRows(sql, rows, `update_time <= ? AND NOT EXISTS (${sessions})`, [since]));
    },
  };
}
