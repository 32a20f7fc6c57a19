import { Code, ConnectError } from "@connectrpc/connect";
import type { UniversalServerRequest } from "@connectrpc/connect/protocol";
import * as limits from "../../sdk/contract/limits.js";

/**
 * A request whose body the app's own middleware has read, such as `express.json()`. What that left behind becomes
 * bytes again, so that every route and limit treats it as any other.
 */
export function withParsedBody(request: UniversalServerRequest, parsed: unknown): UniversalServerRequest {
  const header = new Headers(request.header);
  // These describe the bytes that were sent.
  header.delete("Content-Length");
  header.delete("Content-Encoding");
  return { ...request, header, body: bytesOf(parsed) };
}

async function* bytesOf(parsed: unknown): AsyncGenerator<Uint8Array> {
  if (parsed === undefined) {
    throw new ConnectError("the app has already read this request's body: mount Sidecall before that", Code.Internal);
  }
  yield parsed instanceof Uint8Array ? parsed : Buffer.from(typeof parsed === "string" ? parsed : jsonOf(parsed));
}

function jsonOf(parsed: unknown): string {
  try {
    return JSON.stringify(parsed);
  } catch {
    throw new ConnectError(`the body nests past the limit of ${limits.jsonDepth} levels`, Code.InvalidArgument);
  }
}
