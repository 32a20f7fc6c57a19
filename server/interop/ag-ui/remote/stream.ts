import { createParser } from "eventsource-parser";
import * as limits from "../../../../sdk/contract/limits.js";
import { fault, malformed, NotTaken, tooLarge } from "./faults.js";

export interface RemoteRequest {
  url: URL;
  headers: Headers;
  body: string;
}

const eventBytes = 2 * limits.outputBytes;
/** How much of a refusal goes to the server's log. */
const refusalLength = 500;

/** Posts the request, and gives the JSON of each server-sent event. A signal that aborts throws its reason. */
export async function* streamFrom(
  request: RemoteRequest,
  signal: AbortSignal,
  onBytes: () => void,
): AsyncGenerator<unknown> {
  const body = await post(request, signal);
  // A snapshot repeats all that the request held.
  const maxBufferSize = eventBytes + request.body.length;
  const arrived: string[] = [];
  const parser = createParser({
    maxBufferSize,
    onEvent: ({ data }) => arrived.push(data),
    onError(error) {
      if (error.type === "max-buffer-size-exceeded") throw tooLarge("an event", eventBytes);
    },
  });
  for await (const text of textOf(body, signal)) {
    onBytes();
    parser.feed(text);
    for (const data of arrived.splice(0)) if (data) yield jsonOf(data);
  }
}

async function post({ url, headers, body }: RemoteRequest, signal: AbortSignal): Promise<ReadableStream<Uint8Array>> {
  headers.set("Content-Type", "application/json");
  headers.set("Accept", "text/event-stream");
  // A redirect would take the headers and the conversation to an address that the app never named.
  const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "manual" }).catch((cause) => {
    signal.throwIfAborted();
    throw new NotTaken("The remote agent could not be reached. Check its URL, and that it is running.", { cause });
  });
  const type = response.headers.get("Content-Type") ?? "";
  if (response.ok && response.body && /^text\/event-stream\b/i.test(type)) return response.body;
  let said = "";
  for await (said of response.body ? textOf(response.body, signal) : []) break;
  const answer = response.ok ? "something other than a stream of events" : `HTTP ${response.status}`;
  throw new NotTaken(`The remote agent answered with ${answer}.`, { cause: `${type} ${said.slice(0, refusalLength)}` });
}

async function* textOf(body: ReadableStream<Uint8Array>, signal: AbortSignal): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  try {
    for await (const bytes of body) yield decoder.decode(bytes, { stream: true });
  } catch (cause) {
    signal.throwIfAborted();
    throw cut(cause);
  }
}

export function cut(cause?: unknown): Error {
  return fault("The remote agent's answer was cut off. Some of its work may have been done.", cause);
}

function jsonOf(data: string): unknown {
  try {
    return JSON.parse(data);
  } catch {
    // The parser's own message quotes the text, which may be a sensitive tool's.
    throw malformed("an event is not JSON");
  }
}
