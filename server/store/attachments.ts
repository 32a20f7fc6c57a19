import { create } from "@bufbuild/protobuf";
import { type Attachment, AttachmentSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { sliceBytes } from "../pace.js";
import type { Owner } from "./listings.js";
import { removeRows, type Sql } from "./sql.js";

/** How long an upload waits for a message to hold it. */
const unsentMs = 24 * 60 * 60_000;

interface Upload {
  sessionId: string;
  /** Its session may not exist yet, so an upload has an owner of its own. */
  owner: Owner;
  attachment: Attachment;
  data: Uint8Array;
}

export interface AttachmentTable {
  /** Keeps an upload for a day from `now`, or for good once a message holds it. */
  saveAttachment(upload: Upload, now: number): Promise<void>;
  findAttachment(sessionId: string, id: string): Promise<Attachment | undefined>;
  /** All of a session's files, sent or not. */
  listAttachments(sessionId: string): Promise<Attachment[]>;
  /** The file, or as much as it has of the bytes from `start` up to `end`. */
  readAttachment(sessionId: string, id: string, start?: number, end?: number): Promise<Uint8Array | undefined>;
  /** The sessions, begun or not, to which this user has uploaded something that no message holds. */
  sessionsWithUploads(owner: Owner): Promise<string[]>;
}

/**
 * A file is a row and its parts, each written and removed by itself, and counts only while it has them all.
 * A file of format 1 has no `size` and no parts, and its row holds all of its bytes.
 */
export function attachmentTable(sql: Sql): AttachmentTable {
  async function select(condition: string, values: string[]): Promise<Attachment[]> {
    const rows = await sql<Pick<Attachment, "id" | "name" | "mediaType" | "size">>(
      `SELECT id, name, media_type AS "mediaType", coalesce(size, length(bytes)) AS size
       FROM sidecall_attachments AS file WHERE ${condition} AND coalesce(size, 0) = (
         SELECT coalesce(sum(length(bytes)), 0) FROM sidecall_attachment_parts WHERE session = file.session AND id = file.id
       ) ORDER BY name, id`,
      values,
    );
    return rows.map((row) => create(AttachmentSchema, row));
  }

  async function findAttachment(sessionId: string, id: string): Promise<Attachment | undefined> {
    return /^[0-9a-f]{32}$/.test(id) ? (await select("session = ? AND id = ?", [sessionId, id]))[0] : undefined;
  }

  return {
    async saveAttachment({ sessionId, owner, attachment: { id, name, mediaType }, data }, now) {
      await sql(
        `INSERT INTO sidecall_attachments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (session, id)
         DO UPDATE SET expire_time = excluded.expire_time WHERE sidecall_attachments.expire_time IS NOT NULL`,
        [sessionId, id, now + unsentMs, name, mediaType, Buffer.alloc(0), data.length, owner.tenantId, owner.userId],
      );
      for (let start = 0; start < data.length; start += sliceBytes) {
        const end = start + sliceBytes;
        await sql(
          `INSERT INTO sidecall_attachment_parts SELECT session, id, ?, ? FROM sidecall_attachments
           WHERE session = ? AND id = ? AND size IS NOT NULL ON CONFLICT DO NOTHING`,
          [start, data.subarray(start, end), sessionId, id],
          // Syncing the last part syncs all before it.
          { bulk: true, durable: end >= data.length },
        );
      }
    },
    findAttachment,
    listAttachments: (sessionId) => select("session = ?", [sessionId]),
    async readAttachment(sessionId, id, start = 0, end = Infinity) {
      const attachment = await findAttachment(sessionId, id);
      if (!attachment) return undefined;
      const data = Buffer.alloc(Math.max(0, Math.min(end, attachment.size) - start));
      for (let filled = 0; filled < data.length; ) {
        const next = start + filled;
        const [part] = await sql<{ start: number; bytes: Buffer }>(
          `SELECT start, bytes FROM sidecall_attachment_parts
           WHERE session = ? AND id = ? AND start <= ? AND start + length(bytes) > ?
           UNION ALL SELECT 0, bytes FROM sidecall_attachments WHERE session = ? AND id = ? AND size IS NULL`,
          [sessionId, id, next, next, sessionId, id],
          { bulk: true },
        );
        if (!part) return undefined;
        filled += part.bytes.copy(data, filled, next - part.start);
      }
      return data;
    },
    async sessionsWithUploads({ userId, tenantId }) {
      const text = `SELECT DISTINCT session FROM sidecall_attachments
        WHERE expire_time IS NOT NULL AND user_id = ? AND tenant_id = ?`;
      return (await sql<{ session: string }>(text, [userId, tenantId])).map(({ session }) => session);
    },
  };
}

export async function removeAttachments(sql: Sql, condition: string, values: unknown[]): Promise<void> {
  const ofFiles = `(session, id) IN (SELECT session, id FROM sidecall_attachments WHERE ${condition})`;
  await removeRows(sql, { table: "attachment_parts", key: "session, id, start", blob: "bytes" }, ofFiles, values);
  await removeRows(sql, { table: "attachments", key: "session, id", blob: "bytes" }, condition, values);
}
