import * as limits from "../contract/limits.js";
import type { Prepared } from "../optional/files.js";
import type { Api } from "./api.js";
import type { Conversation } from "./conversation.js";
import { ChatError, messageOf } from "./errors.js";
import { fetchWithProgress } from "./progress.js";
import type { Attachment } from "./state.js";
import type { AttachmentCommands, UploadOptions } from "./types.js";
import { attachmentOf } from "./view.js";

/** The types that a browser shows and never runs. */
export function isImage(mediaType: string): boolean {
  return /^image\/(png|jpeg|gif|webp)$/.test(mediaType);
}

export type Uploader = ReturnType<typeof createUploader>;

/** The two steps of an upload. Both give up when the conversation that was current at their start is left. */
export function createUploader(api: Api, agent: string | undefined, current: () => Conversation) {
  let turn: Promise<unknown> = Promise.resolve();
  const signalOf = ({ signal: left }: Conversation, { signal = left }: UploadOptions) =>
    AbortSignal.any([left, signal]);

  return {
    /** One at a time, since a photo takes 200 MB while it is scaled. */
    prepare(file: File, options: UploadOptions): Promise<Prepared> {
      const signal = signalOf(current(), options);
      const prepared = turn.then(async () => {
        const { prepareFile } = await loadFiles();
        const result = signal.aborted ? undefined : await prepareFile(file);
        if (!result || signal.aborted) throw new ChatError("cancelled", "The upload was aborted.");
        return result;
      });
      turn = prepared.catch(() => {});
      return prepared.catch((cause) => {
        // The code that reads it did not arrive, or the file has gone from its disk.
        throw cause instanceof ChatError ? cause : new ChatError("unreachable", messageOf(cause), { cause });
      });
    },

    async send(file: File, options: UploadOptions): Promise<Attachment> {
      const conversation = current();
      const { sessionId, key: sessionKey } = conversation.bookmark;
      const data = new Uint8Array(await file.arrayBuffer());
      const { attachment } = await api.retrying(
        "uploadAttachment",
        { sessionId, sessionKey, agent, name: file.name, data },
        {
          // A large file on a slow line takes longer than any command may.
          timeoutMs: undefined,
          fetch: options.onProgress && fetchWithProgress(options.onProgress),
          signal: signalOf(conversation, options),
        },
      );
      return attachmentOf(attachment as NonNullable<typeof attachment>);
    },
  };
}

function loadFiles() {
  return import("../optional/files.js");
}

export function attachmentCommands(api: Api, uploader: Uploader, current: () => Conversation): AttachmentCommands {
  return {
    async upload(file, options = {}) {
      const prepared = await uploader.prepare(file, options);
      if ("ready" in prepared) return uploader.send(prepared.ready, options);
      if (prepared.problem !== "file-too-large") {
        throw new ChatError("invalid", (await loadFiles()).sentenceOf(file.name, prepared));
      }
      throw new ChatError(
        "too-large",
        `${file.name} is ${file.size} bytes, over the limit of ${limits.attachmentBytes}`,
      );
    },
    async readAttachment({ id, mediaType }) {
      const fields = { sessionId: current().bookmark.sessionId, attachmentId: id };
      const { data } = await api.retrying("getAttachment", fields, { timeoutMs: undefined });
      return new Blob([data as BlobPart], { type: isImage(mediaType) ? mediaType : "application/octet-stream" });
    },
  };
}

/** The text files that one message has no room for. A guard may have changed their length, so the server's word counts. */
export function overTextLimit(attachments: readonly Attachment[]): Attachment[] {
  let bytes = 0;
  return attachments.filter(({ mediaType, size }) => {
    if (mediaType !== "text/plain") return false;
    bytes += size;
    return bytes > limits.textAttachmentBytes;
  });
}
