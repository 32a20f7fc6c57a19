import type { Owner } from "./listings.js";
import { removeRows, type Sql, unlessPostponed } from "./sql.js";

/** A grant that all of a user's sessions share. It is added with the entry that holds its decision. */
export interface GrantRow extends Owner {
  id: string;
  bytes: Uint8Array;
}

export interface GrantTable {
  findGrants(owner: Owner): Promise<Pick<GrantRow, "bytes">[]>;
  removeGrant(owner: Owner, id: string): Promise<void>;
  /** Gives false as `purge` does. */
  removeGrants(owner: Owner): Promise<boolean>;
  /** Removes those of the users who have no session left. */
  removeIdleGrants(): Promise<void>;
}

const owned = "sidecall_grants WHERE user_id = ? AND tenant_id = ?";

export function grantTable(sql: Sql, dropCopies: () => Promise<void>): GrantTable {
  return {
    findGrants: ({ userId, tenantId }) => sql(`SELECT bytes FROM ${owned}`, [userId, tenantId]),
    async removeGrant({ userId, tenantId }, id) {
      await sql(`DELETE FROM ${owned} AND id = ?`, [userId, tenantId, id]);
    },
    async removeGrants({ userId, tenantId }) {
      const removed = await sql(`DELETE FROM ${owned} RETURNING id`, [userId, tenantId], { frees: true });
      return removed.length === 0 || unlessPostponed(dropCopies());
    },
    async removeIdleGrants() {
      const sessions = `SELECT 1 FROM sidecall_listings
        WHERE user_id = sidecall_grants.user_id AND tenant_id = sidecall_grants.tenant_id`;
      const rows = { table: "grants", key: "user_id, tenant_id, id" };
      await unlessPostponed(removeRows(sql, rows, `NOT EXISTS (${sessions})`, []));
    },
  };
}
