import type { Owner } from "./listings.js";
import { type Sql, where } from "./sql.js";

/** A grant that all of a user's sessions share. It is added with the entry that holds its decision. */
export interface GrantRow extends Owner {
  id: string;
  bytes: Uint8Array;
}

export interface GrantTable {
  findGrants(owner: Owner): Promise<Pick<GrantRow, "id" | "bytes">[]>;
  /** Removes one of the user's grants, or all of them. */
  removeGrants(owner: Owner, id?: string): Promise<void>;
}

export function grantTable(sql: Sql): GrantTable {
  return {
    findGrants: ({ userId, tenantId }) =>
      sql("SELECT id, bytes FROM sidecall_grants WHERE user_id = ? AND tenant_id = ?", [userId, tenantId]),
    async removeGrants({ userId, tenantId }, id) {
      const { text, values } = where(["user_id = ?", userId], ["tenant_id = ?", tenantId], ["id = ?", id]);
      await sql(`DELETE FROM sidecall_grants WHERE ${text}`, values);
    },
  };
}
