// A Connect stream frames each message with one byte of flags and four of length.
const headerLength = 5;
export const endOfStream = 2;

export function envelope(payload, flags = 0) {
  const header = Buffer.alloc(headerLength, flags);
  header.writeUInt32BE(payload.length, 1);
  return Buffer.concat([header, payload]);
}

export async function* readEnvelopes(chunks) {
  let unread = Buffer.alloc(0);
  for await (const chunk of chunks) {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= headerLength) {
      const end = headerLength + unread.readUInt32BE(1);
      if (unread.length < end) break;
      yield { flags: unread[0], payload: unread.subarray(headerLength, end) };
      unread = unread.subarray(end);
    }
  }
}
