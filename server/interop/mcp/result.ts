import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import * as limits from "../../../sdk/contract/limits.js";
import { ToolFault } from "../../agents/agent.js";
import { parseExact } from "../../exact-json.js";

/** What the model reads of a result. */
export function outputOf({ content, structuredContent: data, isError }: CallToolResult): unknown {
  const text = content.map(textOf).join("\n");
  if (isError) throw new ToolFault(text || JSON.stringify(data) || "The tool gave no reason.");
  // Servers are told to repeat their data as text, which the model need not read twice.
  const output = data === undefined ? text : !text || isJsonOf(data, text) ? data : { text, data };
  if (bytesOf(output) <= limits.resultBytes) return output;
  return cut(typeof output === "string" ? output : JSON.stringify(output));
}

function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** The tool has run, so the start of its result is of more use than a failure. */
function cut(text: string): string {
  const note = `\n[Cut: this is only the start of a result of ${text.length} characters. Ask for less to see the rest.]`;
  const room = limits.resultBytes - bytesOf(note);
  let start = text.slice(0, room);
  while (bytesOf(start) > room) start = start.slice(0, Math.floor((start.length * room) / bytesOf(start)));
  // The start of an id is another id.
  const digits = /\d*$/.exec(start.slice(-40))?.[0].length ?? 0;
  return start.slice(0, start.length - digits).toWellFormed() + note;
}

function isJsonOf(data: unknown, text: string): boolean {
  try {
    return isDeepStrictEqual(parseExact(text), data);
  } catch {
    return false;
  }
}

/** A link stays text: nothing fetches it. */
function textOf(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[Link: ${block.name} <${block.uri}>]`;
    case "resource":
      return "text" in block.resource ? block.resource.text : `[Left out: the file <${block.resource.uri}>]`;
    default:
      return `[Left out: ${block.mimeType}]`;
  }
}
