import { createHash } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import type { GetAttachmentRequest, UploadAttachmentRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { type Attachment, AttachmentSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { isVisitor, ownedSession } from "../access/identity.js";
import { oneLine } from "../engine/title.js";
import { InvalidValue } from "../refusal.js";
import { checkSize, quoted, required } from "./checks.js";
import { type Caller, type Runtime, rowBytes } from "./command.js";
import { sessionFor } from "./session-keys.js";

const plurals = { image: "images", pdf: "PDFs", text: "text files" };

export async function uploadAttachment(runtime: Runtime, caller: Caller, request: UploadAttachmentRequest) {
  const { store, limiter, agents } = runtime;
  required("session_id", request.sessionId || request.sessionKey);
  const state = await sessionFor(runtime, caller, request, request.sessionKey);
  checkSize("name", request.name, limits.nameBytes);
  const given = oneLine(request.name);
  required("name", given);
  checkFits(given, request.data, limits.attachmentBytes);
  await limiter.take("commandsPerMinute", caller.user);
  await limiter.take("bytesPerDay", caller.user, request.data.length + rowBytes);

  const agent = state.identity?.agent ?? "";
  // Loaded at the first upload, with its table of file signatures.
  const { readFile } = await import("../agents/files.js");
  const content = readFile(given, request.data);
  // Strangers may send files only to an agent that says so.
  const kinds = agents.get(agent)?.attachments ?? (isVisitor(caller.user) ? [] : undefined);
  if (kinds?.includes(content.kind) === false) {
    throw new InvalidValue(`${given} cannot be sent, since this assistant does not take ${plurals[content.kind]}.`);
  }
  const screen = runtime.screenFor({ user: caller.user, sessionId: state.id, agent });
  const name = oneLine(await screen({ kind: "attachment-name", text: given }));
  let file = { mediaType: "text/plain", data: request.data };
  if (content.kind === "text") {
    checkFits(given, Buffer.from(content.text), limits.textAttachmentBytes);
    file.data = Buffer.from(await screen({ kind: "attachment", name, text: content.text }));
  } else {
    file = { ...file, mediaType: content.mediaType };
    await screen({ kind: "attachment", name, text: "", file });
  }
  const id = createHash("sha256").update(`${name}\n`).update(file.data).digest("hex").slice(0, 32);
  const attachment = create(AttachmentSchema, { id, name, mediaType: file.mediaType, size: file.data.length });
  await store.saveAttachment(state.id, attachment, file.data, Date.now());
  return { attachment };
}

export async function getAttachment(runtime: Runtime, { user }: Caller, request: GetAttachmentRequest) {
  const { id } = await ownedSession(runtime.journal, request.sessionId, user);
  await runtime.limiter.take("commandsPerMinute", user);
  const [attachment] = await attachmentsNamed(runtime, id, [request.attachmentId]);
  return { attachment, data: await runtime.store.readAttachment(id, request.attachmentId) };
}

export function attachmentsNamed({ store }: Runtime, sessionId: string, ids: string[]): Promise<Attachment[]> {
  if (ids.length > limits.messageAttachments) {
    throw new InvalidValue(`${ids.length} attachments are over the limit of ${limits.messageAttachments}`);
  }
  return Promise.all(
    [...new Set(ids)].map(async (id) => {
      const attachment = await store.findAttachment(sessionId, id);
      if (!attachment) throw new InvalidValue(`attachment ${quoted(id)} is not in this session. Upload it again.`);
      return attachment;
    }),
  );
}

/** More would not all reach the model. */
export function checkTotals(attachments: Attachment[]): void {
  const sizeOf = (some: Attachment[]): number => some.reduce((sum, { size }) => sum + size, 0);
  checkFits("The sum of the files", { length: sizeOf(attachments) }, limits.messageAttachmentBytes);
  const texts = attachments.filter(({ mediaType }) => mediaType === "text/plain");
  checkFits("The sum of the text files", { length: sizeOf(texts) }, limits.textAttachmentBytes);
}

function checkFits(name: string, { length }: { length: number }, maxBytes: number): void {
  // Shoppers read this, beside the composer's own hint.
  const limit = maxBytes < 2 ** 20 ? `${maxBytes / 2 ** 10} kB` : `${maxBytes / 2 ** 20} MB`;
  if (length > maxBytes) throw new InvalidValue(`${name} is over the limit of ${limit}.`);
}
