import type { UniversalServerRequest } from "@connectrpc/connect/protocol";

/** Past this, the rest is left unread, and the host ends the connection. */
const maxDiscardedBytes = 64 * 2 ** 20;

/**
 * Lets what is left of a refused body be thrown away. While it is unread, the connection takes no other request, and a
 * client that writes all before it reads never sees the refusal.
 */
export function discardable(request: UniversalServerRequest): { request: UniversalServerRequest; discard(): void } {
  let chunks: AsyncIterator<Uint8Array> | undefined;
  const next = (): Promise<IteratorResult<Uint8Array>> => {
    chunks ??= (request.body as AsyncIterable<Uint8Array>)[Symbol.asyncIterator]();
    return chunks.next();
  };
  // With no `return`, a reader that gives up does not close it.
  const body = { [Symbol.asyncIterator]: () => ({ next }) };

  async function discardRest(): Promise<void> {
    let bytes = 0;
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > maxDiscardedBytes) break;
    }
  }

  // It fails if the client leaves, or if there is no body.
  return { request: { ...request, body }, discard: () => void discardRest().catch(() => {}) };
}
