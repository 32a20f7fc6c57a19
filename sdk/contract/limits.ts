/** What the server refuses. Clients read these too, to name the cause without a wasted upload. */
export const limits = {
  /** A request's body, once decompressed. */
  requestBytes: 2 * 1024 * 1024,
  messageBytes: 128 * 1024,
  /** A tool's result, or an action's payload. */
  resultBytes: 256 * 1024,
  /** A tool's error message, or the reason for a refusal. */
  reasonBytes: 8 * 1024,
  /** All that one model step writes, or all that one backend widget is given. */
  outputBytes: 4 * 1024 * 1024,
  /** Messages, calls and widgets in one model step. */
  stepItems: 256,
  jsonDepth: 64,
  manifestTools: 256,
  manifestBytes: 256 * 1024,
  /** Tools that a page declares by itself. */
  pageTools: 32,
  queuedMessages: 20,
  /** All of a page's context, names and values. */
  contextBytes: 16 * 1024,
  contextEntries: 32,
  /** An image or a PDF. */
  attachmentBytes: 10 * 1024 * 1024,
  /** The text files of one message, as UTF-8. The model reads all of it. */
  textAttachmentBytes: 256 * 1024,
  messageAttachments: 10,
  /** All the files of one message, and of one prompt. Providers refuse much more, once it is in base64. */
  messageAttachmentBytes: 15 * 1024 * 1024,
  /** A title, a file's name or a user's id. */
  nameBytes: 512,
} as const;

/** Says how `text` goes past a limit, or gives undefined if it fits. */
export function excess(what: string, text: string, maxBytes: number): string | undefined {
  // A UTF-16 unit takes at most three bytes, so most text need not be measured.
  if (text.length * 3 <= maxBytes) return undefined;
  const bytes = new TextEncoder().encode(text).length;
  return bytes > maxBytes ? `${what} is ${bytes} bytes, over the limit of ${maxBytes}` : undefined;
}

/** Text made fit to be a reason: within the limit, and with no half characters, which protobuf cannot carry. */
export function asReason(text: string): string {
  return text.slice(0, limits.reasonBytes / 4).replace(/\p{Cs}/gu, "\uFFFD");
}
