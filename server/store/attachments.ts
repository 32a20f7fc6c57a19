import { create } from "@bufbuild/protobuf";
import { type Attachment, AttachmentSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Store } from "./store.js";

/** How long an upload waits for a message to hold it. */
const unsentMs = 24 * 60 * 60_000;

export async function saveAttachment(store: Store, sessionId: string, attachment: Attachment, data: Uint8Array) {
  const { id, name, mediaType } = attachment;
  await store.query(
    `INSERT INTO sidecall_attachments VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (session, id)
     DO UPDATE SET expire_time = excluded.expire_time WHERE sidecall_attachments.expire_time IS NOT NULL`,
    [sessionId, id, Date.now() + unsentMs, name, mediaType, data],
  );
}

export async function findAttachment(store: Store, sessionId: string, id: string): Promise<Attachment | undefined> {
  if (!/^[0-9a-f]{32}$/.test(id)) return undefined;
  const [row] = await store.query<Pick<Attachment, "name" | "mediaType" | "size">>(
    `SELECT name, media_type AS "mediaType", length(bytes) AS size FROM sidecall_attachments
     WHERE session = ? AND id = ?`,
    [sessionId, id],
  );
  return row && create(AttachmentSchema, { ...row, id });
}

export async function readAttachment(store: Store, sessionId: string, id: string): Promise<Uint8Array | undefined> {
  const text = "SELECT bytes FROM sidecall_attachments WHERE session = ? AND id = ?";
  return (await store.query<{ bytes: Uint8Array }>(text, [sessionId, id]))[0]?.bytes;
}
