// A Connect stream is a row of envelopes: a byte of flags, a length of four bytes, and then a message of that length.
const headLength = 5;

export function envelopeOf(message: Uint8Array): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array([0, 0, 0, 0, 0, ...message]);
  new DataView(bytes.buffer).setUint32(1, message.length);
  return bytes;
}

/** Gives each whole envelope, wherever the chunks were cut. Each byte is copied once. */
export async function* readEnvelopes(
  body: ReadableStream<Uint8Array>,
): AsyncGenerator<[flags: number, message: Uint8Array]> {
  // Safari cannot iterate over a stream.
  const reader = body.getReader();
  let chunk: Uint8Array = new Uint8Array();

  async function take(length: number): Promise<Uint8Array | undefined> {
    const bytes = new Uint8Array(length);
    for (let filled = 0; filled < length; ) {
      if (chunk.length === 0) {
        const { value } = await reader.read();
        if (!value) return undefined;
        chunk = value;
      }
      const part = chunk.subarray(0, length - filled);
      bytes.set(part, filled);
      filled += part.length;
      chunk = chunk.subarray(part.length);
    }
    return bytes;
  }

  for (;;) {
    const head = await take(headLength);
    const message = head && (await take(new DataView(head.buffer).getUint32(1)));
    if (!message) return;
    yield [head[0] as number, message];
  }
}
