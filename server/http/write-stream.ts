import { once } from "node:events";
import type { ServerResponse } from "node:http";

export function startStream({ status, header }: { status: number; header: Headers }, response: ServerResponse) {
  // The app's middleware may have set cookies too.
  for (const cookie of header.getSetCookie()) response.appendHeader("set-cookie", cookie);
  response.writeHead(status, Object.fromEntries([...header].filter(([name]) => name !== "set-cookie")));
  response.flushHeaders();
  return response;
}

/**
 * Sends each chunk as it comes, and pulls the next only once there is room for it. Connect's writer makes a promise
 * and two listeners for each chunk, and keeps the headers for as long as the stream lasts.
 */
export async function writeStream(
  body: AsyncIterable<Uint8Array>,
  response: ServerResponse & { flush?(): void },
  signal: AbortSignal,
): Promise<void> {
  try {
    for await (const chunk of body) {
      // The app's own middleware may have ended the response.
      if (signal.aborted || response.writableEnded) return;
      const hasRoom = response.write(chunk);
      // Compression middleware adds this, and holds the bytes back without it.
      response.flush?.();
      if (!hasRoom) await once(response, "drain", { signal });
    }
    response.end();
  } catch {
    response.destroy();
  }
}
