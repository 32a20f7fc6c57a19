import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import type {
  GetAttachmentRequest,
  UploadAttachmentPartRequest,
  UploadAttachmentRequest,
} from "../../gen/ts/sidecall/v1/session_service_pb.js";
import type { Attachment } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { isVisitor, ownedSession } from "../access/identity.js";
import { Budget } from "../budget.js";
import type { SessionState } from "../engine/state.js";
import { agentNameOf } from "../engine/state.js";
import { oneLine } from "../engine/text.js";
import { InvalidValue } from "../refusal.js";
import { loadFiles } from "../runtime/prompt-files.js";
import { saveAttachment } from "../runtime/save-attachment.js";
import { waitForTurn } from "../turns.js";
import { checkSize, quoted, required } from "./checks.js";
import { type Caller, type Runtime, rowBytes } from "./command.js";
import { sessionFor } from "./session-keys.js";

const plurals = { image: "images", pdf: "PDFs", text: "text files" };

/** A part is stored as an upload that no message can hold. No file has an empty name, so their ids differ. */
const part = { name: "", mediaType: "application/octet-stream" };

/** Files that are being put together from parts. One for the process, as the memory is. */
const joins = new Budget(4 * limits.attachmentBytes, limits.attachmentBytes);

export async function uploadAttachment(runtime: Runtime, caller: Caller, request: UploadAttachmentRequest) {
  const { limiter } = runtime;
  required("session_id", request.sessionId || request.sessionKey);
  const state = await sessionFor(runtime, caller, request, request.sessionKey);
  checkSize("name", request.name, limits.nameBytes);
  const given = oneLine(request.name);
  required("name", given);
  const parts = await partsNamed(runtime, state.id, request.partIds);
  const length = parts.reduce((sum, { size }) => sum + size, request.data.length);
  checkFits(given, { length }, limits.attachmentBytes);
  await limiter.take("commandsPerMinute", caller.user);
  await limiter.take("bytesPerDay", caller.user, length + rowBytes);
  if (parts.length === 0) return saveFile(runtime, caller, state, given, request.data);
  const room = await joins.take(caller.user, length, caller.signal);
  try {
    const files = await loadFiles(runtime.store, state.id, parts);
    const data = Buffer.concat([...parts.map(({ id }) => files.get(id) ?? missing("part", id)), request.data]);
    return await saveFile(runtime, caller, state, given, data);
  } finally {
    room.release();
  }
}

export async function uploadAttachmentPart(runtime: Runtime, caller: Caller, request: UploadAttachmentPartRequest) {
  const { data } = request;
  required("session_id", request.sessionId || request.sessionKey);
  const state = await sessionFor(runtime, caller, request, request.sessionKey);
  required("data", data.length);
  checkFits("A part", data, limits.attachmentPartBytes);
  await runtime.limiter.take("commandsPerMinute", caller.user);
  await runtime.limiter.take("bytesPerDay", caller.user, data.length + rowBytes);
  if (kindsFor(runtime, caller, state)?.length === 0)
    throw new InvalidValue("This assistant does not take files.", ErrorReason.FILE_NOT_TAKEN);
  return { partId: (await saveAttachment(runtime, state, part, data)).id };
}

/** Undefined for all. Strangers may send files only to an agent that says so. */
function kindsFor({ agents }: Runtime, { user }: Caller, state: SessionState) {
  return agents.get(agentNameOf(state))?.attachments ?? (isVisitor(user) ? [] : undefined);
}

async function saveFile(runtime: Runtime, caller: Caller, state: SessionState, given: string, data: Uint8Array) {
  const agent = agentNameOf(state);
  // So that the file is not hashed in the same stretch in which its body was decoded.
  await waitForTurn(caller.user);
  // Loaded at the first upload, with its table of file signatures.
  const { readFile } = await import("../agents/files.js");
  const content = readFile(given, data);
  if (kindsFor(runtime, caller, state)?.includes(content.kind) === false) {
    throw new InvalidValue(
      `${given} cannot be sent, since this assistant does not take ${plurals[content.kind]}.`,
      ErrorReason.FILE_NOT_TAKEN,
    );
  }
  const screen = runtime.screenFor({ user: caller.user, sessionId: state.id, agent });
  const name = oneLine(await screen({ kind: "attachment-name", text: given }));
  let file = { mediaType: "text/plain", data };
  if (content.kind === "text") {
    checkFits(given, Buffer.from(content.text), limits.textAttachmentBytes);
    file.data = Buffer.from(await screen({ kind: "attachment", name, text: content.text }));
  } else {
    file = { ...file, mediaType: content.mediaType };
    await screen({ kind: "attachment", name, text: "", file });
  }
  return { attachment: await saveAttachment(runtime, state, { name, mediaType: file.mediaType }, file.data) };
}

export async function getAttachment(runtime: Runtime, { user }: Caller, request: GetAttachmentRequest) {
  const { attachmentId, offset, length } = request;
  const { id } = await ownedSession(runtime.journal, request.sessionId, user);
  await runtime.limiter.take("commandsPerMinute", user);
  const [attachment] = await attachmentsNamed(runtime, id, [attachmentId]);
  const data = await runtime.store.readAttachment(id, attachmentId, offset, offset + (length || Infinity));
  await waitForTurn(user);
  return { attachment, data };
}

export function attachmentsNamed({ store }: Runtime, sessionId: string, ids: string[]): Promise<Attachment[]> {
  if (ids.length > limits.messageAttachments) {
    throw new InvalidValue(`${ids.length} attachments are over the limit of ${limits.messageAttachments}`);
  }
  return Promise.all(
    [...new Set(ids)].map(async (id) => {
      const found = await store.findAttachment(sessionId, id);
      return found && found.name !== part.name ? found : missing("attachment", id);
    }),
  );
}

function partsNamed({ store }: Runtime, sessionId: string, ids: string[]): Promise<Attachment[]> {
  if (ids.length > limits.attachmentParts) {
    throw new InvalidValue(`${ids.length} parts are over the limit of ${limits.attachmentParts}`);
  }
  return Promise.all(
    ids.map(async (id) => {
      const found = await store.findAttachment(sessionId, id);
      return found?.name === part.name ? found : missing("part", id);
    }),
  );
}

function missing(what: string, id: string): never {
  throw new InvalidValue(`${what} ${quoted(id)} is not in this session. Upload it again.`);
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
