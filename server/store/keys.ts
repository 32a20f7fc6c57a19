import { type Sql, where } from "./sql.js";

export interface StoredKey {
  id: string;
  kind: string;
  tenantId: string;
  name: string;
  /** Empty for no limit. */
  access: string;
  agents: readonly string[];
  origins: readonly string[];
  createTime: number;
  revokeTime: number | undefined;
}

export interface KeyFilter {
  id?: string;
  /** Of the key's token. */
  hash?: Uint8Array;
  tenantId?: string;
  origin?: string;
  revokedSince?: number;
}

export interface KeyTable {
  addKey(key: Omit<StoredKey, "revokeTime">, hash: Uint8Array): Promise<void>;
  /** The keys that match all that is given, oldest first. */
  findKeys(filter: KeyFilter): Promise<StoredKey[]>;
  /** Does nothing to a key that is already revoked. */
  revokeKey(id: string, now: number): Promise<void>;
}

type Row = Omit<StoredKey, "agents" | "origins" | "revokeTime"> & {
  agents: string;
  origins: string;
  revokeTime: number | null;
};

export function keyTable(sql: Sql): KeyTable {
  return {
    async addKey({ id, kind, tenantId, name, agents, origins, createTime, access }, hash) {
      const row = [id, hash, kind, tenantId, name, JSON.stringify(agents), JSON.stringify(origins), createTime];
      await sql("INSERT INTO sidecall_keys VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, ?) ON CONFLICT DO NOTHING", [
        ...row,
        access,
      ]);
    },
    async findKeys({ id, hash, tenantId, origin, revokedSince }) {
      const { text, values } = where(
        ["id = ?", id],
        ["hash = ?", hash],
        ["tenant_id = ?", tenantId],
        ["origins LIKE ? ESCAPE '!'", origin && `%"${origin.replace(/[%_!]/g, "!$&")}"%`],
        ["revoke_time >= ?", revokedSince],
      );
      const rows = await sql<Row>(
        `SELECT id, kind, tenant_id AS "tenantId", name, access, agents, origins, create_time AS "createTime",
           revoke_time AS "revokeTime"
         FROM sidecall_keys WHERE ${text} ORDER BY create_time, id`,
        values,
      );
      // SQLite's LIKE ignores case.
      return rows.map(keyFromRow).filter(({ origins }) => origin === undefined || origins.includes(origin));
    },
    async revokeKey(id, now) {
      await sql("UPDATE sidecall_keys SET revoke_time = ? WHERE id = ? AND revoke_time IS NULL", [now, id]);
    },
  };
}

function keyFromRow({ agents, origins, revokeTime, ...row }: Row): StoredKey {
  return { ...row, agents: JSON.parse(agents), origins: JSON.parse(origins), revokeTime: revokeTime ?? undefined };
}
