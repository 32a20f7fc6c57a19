import type { Attachment as WireAttachment } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../contract/limits.js";
import type { Api, StubOptions } from "./api.js";
import type { Chat } from "./chat.js";
import { attachmentOf } from "./details.js";
import { fetchWithProgress } from "./progress.js";
import type { Attachment } from "./state.js";

export interface UploadOptions {
  signal?: AbortSignal;
  /** Told what share of the bytes has been sent, from 0 to 1. Only a browser can tell. */
  onProgress?(share: number): void;
}

/** These hold up no command, and say why they fail only to their caller. */
export interface AttachmentCommands {
  /** Stores an image, a PDF or a text file for `send`. Gives up if the current conversation is left meanwhile. */
  upload(file: File, options?: UploadOptions): Promise<Attachment>;
  /** Anything but an image has a type that a browser only saves, so the blob is safe to link to. */
  readAttachment(attachment: Attachment): Promise<Blob>;
}

/** The types that a browser shows and never runs. */
export function isImage(mediaType: string): boolean {
  return /^image\/(png|jpeg|gif|webp)$/.test(mediaType);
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

export function attachmentCommands(chat: Chat, api: Api, agent: string | undefined): AttachmentCommands {
  return {
    async upload(file, { signal, onProgress } = {}) {
      const { name, size } = file;
      if (size > limits.attachmentBytes) {
        throw new RangeError(`${name} is ${size} bytes, over the limit of ${limits.attachmentBytes}`);
      }
      chat.restore();
      const target = chat.conversation();
      const data = new Uint8Array(await file.arrayBuffer());
      const request = { sessionId: target.sessionId(), sessionKey: target.key, agent, name, data };
      // A large file on a slow line takes longer than any command may.
      const options: StubOptions = { timeoutMs: undefined, fetch: onProgress && fetchWithProgress(onProgress) };
      const { attachment } = await api.retrying(
        (stub, call) => stub.uploadAttachment(request, { ...call, ...options }),
        // After a reset, a retry would give the file to whoever signs in next.
        AbortSignal.any([target.signal, signal ?? target.signal]),
      );
      return attachmentOf(attachment as WireAttachment);
    },
    async readAttachment({ id, mediaType }) {
      const request = { sessionId: chat.conversation().sessionId(), attachmentId: id };
      const { data } = await api.retrying((stub, call) =>
        stub.getAttachment(request, { ...call, timeoutMs: undefined }),
      );
      return new Blob([data as BlobPart], { type: isImage(mediaType) ? mediaType : "application/octet-stream" });
    },
  };
}
