import { createHash } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import { type Attachment, AttachmentSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { userOf } from "../access/identity.js";
import type { SessionState } from "../engine/state.js";
import { ownerOf } from "../store/listings.js";
import type { Services } from "./job.js";

/** The file is kept for a day, or for good once a message holds it. */
export async function saveAttachment(
  { store, clock }: Services,
  state: SessionState,
  { name, mediaType }: Pick<Attachment, "name" | "mediaType">,
  data: Uint8Array,
) {
  const id = createHash("sha256").update(`${name}\n`).update(data).digest("hex").slice(0, 32);
  const attachment = create(AttachmentSchema, { id, name, mediaType, size: data.length });
  await store.saveAttachment({ sessionId: state.id, owner: ownerOf(userOf(state)), attachment, data }, clock.now());
  return attachment;
}
