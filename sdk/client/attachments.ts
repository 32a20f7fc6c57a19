import * as limits from "../contract/limits.js";
import type { Api } from "./api.js";
import type { Conversation } from "./conversation.js";
import { ChatError } from "./errors.js";
import { fetchWithProgress } from "./progress.js";
import type { Attachment } from "./state.js";
import type { AttachmentCommands } from "./types.js";
import { attachmentOf } from "./view.js";

/** The types that a browser shows and never runs. */
export function isImage(mediaType: string): boolean {
  return /^image\/(png|jpeg|gif|webp)$/.test(mediaType);
}

export function attachmentCommands(
  api: Api,
  agent: string | undefined,
  current: () => Conversation,
): AttachmentCommands {
  return {
    async upload(file, { signal, onProgress } = {}) {
      const { name, size } = file;
      if (size > limits.attachmentBytes) {
        throw new ChatError("too-large", `${name} is ${size} bytes, over the limit of ${limits.attachmentBytes}`);
      }
      const { bookmark, signal: left } = current();
      const data = new Uint8Array(await file.arrayBuffer());
      const { attachment } = await api.retrying(
        "uploadAttachment",
        { sessionId: bookmark.sessionId, sessionKey: bookmark.key, agent, name, data },
        {
          // A large file on a slow line takes longer than any command may.
          timeoutMs: undefined,
          fetch: onProgress && fetchWithProgress(onProgress),
          signal: AbortSignal.any([left, signal ?? left]),
        },
      );
      return attachmentOf(attachment as NonNullable<typeof attachment>);
    },
    async readAttachment({ id, mediaType }) {
      const fields = { sessionId: current().bookmark.sessionId, attachmentId: id };
      const { data } = await api.retrying("getAttachment", fields, { timeoutMs: undefined });
      return new Blob([data as BlobPart], { type: isImage(mediaType) ? mediaType : "application/octet-stream" });
    },
  };
}

/** The text files that one message has no room for. Only the server can tell which files are text, and how long. */
export function overTextLimit(attachments: readonly Attachment[]): Attachment[] {
  let bytes = 0;
  return attachments.filter(({ mediaType, size }) => {
    if (mediaType !== "text/plain") return false;
    bytes += size;
    return bytes > limits.textAttachmentBytes;
  });
}
