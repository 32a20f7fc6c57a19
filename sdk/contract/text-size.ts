import * as limits from "./limits.js";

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
