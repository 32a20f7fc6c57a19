import { isSpecType } from "@modelcontextprotocol/client";
import { isJsonObject } from "../../../sdk/contract/schema.js";
import { parseExact } from "../../exact-json.js";

// What a server sends, before the SDK reads it.

/** As the SDK's own limit over stdio. */
const messageLength = 10 * 1024 * 1024;

/** In these a null is a value. */
const dataMembers = ["structuredContent", "inputSchema", "outputSchema"];

/**
 * The SDK would round a 64-bit id. It would also drop a whole message for an optional member that is null, which is
 * how many servers write one that is absent, and a whole list for one malformed tool.
 */
export function readMessage(json: string): unknown {
  const message = parseExact(json);
  const result = isJsonObject(message) && message.result;
  if (isJsonObject(result) && ("content" in result || "structuredContent" in result)) result.content ??= [];
  // Only from 2026-07-28, when results got a type, does the SDK check each tool.
  if (isJsonObject(result) && result.resultType && Array.isArray(result.tools)) {
    result.tools = result.tools.filter((tool) => isSpecType.Tool(withoutNulls(tool)));
  }
  return withoutNulls(message);
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isJsonObject(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(members.map(([key, each]) => [key, dataMembers.includes(key) ? each : withoutNulls(each)]));
}

/** The parts of a stream that `end` divides, each within the limit on a message. */
export async function* partsOf(chunks: AsyncIterable<Uint8Array>, end?: string): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let part = "";
  for await (const chunk of chunks) {
    const text = decoder.decode(chunk, { stream: true });
    const [rest = "", ...next] = end ? text.split(end) : [text];
    part = withinLimit(part + rest);
    for (const each of next) {
      yield part;
      part = each;
    }
  }
  if (part) yield part;
}

export function withinLimit(text: string): string {
  if (text.length > messageLength) throw new Error(`a message is over the limit of ${messageLength} characters`);
  return text;
}
