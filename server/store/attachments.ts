import { create } from "@bufbuild/protobuf";
import { type Attachment, AttachmentSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Sql } from "./sql.js";

/** How long an upload waits for a message to hold it. */
const unsentMs = 24 * 60 * 60_000;

export interface AttachmentTable {
  /** Keeps an upload for a day from `now`, or for good once a message holds it. */
  saveAttachment(sessionId: string, attachment: Attachment, data: Uint8Array, now: number): Promise<void>;
  findAttachment(sessionId: string, id: string): Promise<Attachment | undefined>;
  readAttachment(sessionId: string, id: string): Promise<Uint8Array | undefined>;
}

export function attachmentTable(sql: Sql): AttachmentTable {
  return {
    async saveAttachment(sessionId, { id, name, mediaType }, data, now) {
      await sql(
        `INSERT INTO sidecall_attachments VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (session, id)
         DO UPDATE SET expire_time = excluded.expire_time WHERE sidecall_attachments.expire_time IS NOT NULL`,
        [sessionId, id, now + unsentMs, name, mediaType, data],
      );
    },
    async findAttachment(sessionId, id) {
      if (!/^[0-9a-f]{32}$/.test(id)) return undefined;
      const [row] = await sql<Pick<Attachment, "name" | "mediaType" | "size">>(
        `SELECT name, media_type AS "mediaType", length(bytes) AS size FROM sidecall_attachments
         WHERE session = ? AND id = ?`,
        [sessionId, id],
      );
      return row && create(AttachmentSchema, { ...row, id });
    },
    async readAttachment(sessionId, id) {
      const text = "SELECT bytes FROM sidecall_attachments WHERE session = ? AND id = ?";
      return (await sql<{ bytes: Uint8Array }>(text, [sessionId, id]))[0]?.bytes;
    },
  };
}
