import { concat } from "./concat.js";

// A Connect stream is a row of envelopes: a byte of flags, a length of four bytes, and then a message of that length.
const headLength = 5;

export function envelopeOf(message: Uint8Array): Uint8Array<ArrayBuffer> {
  const { length } = message;
  return concat([[0, length >> 24, length >> 16, length >> 8, length], message]);
}

/** Gives each whole envelope, wherever the chunks were cut. Chunks are joined only once they hold enough. */
export async function* readEnvelopes(
  body: ReadableStream<Uint8Array>,
): AsyncGenerator<[flags: number, message: Uint8Array]> {
  // Safari cannot iterate over a stream.
  const reader = body.getReader();
  let chunks: Uint8Array[] = [];
  for (let missing = 0; ; ) {
    let bytes = (await reader.read()).value;
    if (!bytes) return;
    chunks.push(bytes);
    missing -= bytes.length;
    if (missing > 0) continue;
    if (chunks[1]) bytes = concat(chunks);
    for (;;) {
      const end = endOf(bytes);
      missing = end - bytes.length;
      if (missing > 0) break;
      yield [bytes[0] as number, bytes.subarray(headLength, end)];
      bytes = bytes.subarray(end);
    }
    chunks = bytes.length ? [bytes] : [];
  }
}

/** Where the first envelope ends. If its head is cut, the least that it can be. */
function endOf([, a = 0, b = 0, c = 0, d = 0]: Uint8Array): number {
  return headLength + ((a * 256 + b) * 256 + c) * 256 + d;
}
