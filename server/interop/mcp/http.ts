import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  ProtocolErrorCode,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { partsOf, readMessage, withinLimit } from "./messages.js";

type SendOptions = Parameters<StreamableHTTPClientTransport["send"]>[1];

/** The SDK's own leaves a request waiting when its stream ends with no answer, as when the server dies. */
export class HttpTransport extends StreamableHTTPClientTransport {
  override send(message: JSONRPCMessage | JSONRPCMessage[], options?: SendOptions): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // The client ignores a second answer.
    const error = { code: ProtocolErrorCode.InternalError, message: "The stream ended with no answer" };
    const onRequestStreamEnd = () => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { onRequestStreamEnd, ...options });
  }
}

/** The response, with each of its messages as `readMessage` gives it. */
export function withMessagesRead(response: Response): Response {
  if (!response.body) return response;
  const isStream = /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
  const parts = isStream ? eventsOf(partsOf(response.body, "\n")) : bodyOf(partsOf(response.body));
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await parts.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
    cancel: () => void parts.return(undefined).catch(() => {}),
  });
  return new Response(body, response);
}

async function* bodyOf(parts: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const text of parts) yield rewritten(text);
}

async function* eventsOf(lines: AsyncIterable<string>): AsyncGenerator<string> {
  /** A message may take several lines. */
  let data: string | undefined;
  for await (const line of lines) {
    if (line.startsWith("data:")) data = withinLimit((data ?? "") + line.slice(5).trim());
    else if (line.trim() || data === undefined) yield `${line}\n`;
    else {
      yield `data: ${rewritten(data)}\n\n`;
      data = undefined;
    }
  }
}

function rewritten(text: string): string {
  try {
    return JSON.stringify(readMessage(text));
  } catch {
    return text;
  }
}
