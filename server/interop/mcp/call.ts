import { isDeepStrictEqual } from "node:util";
import { StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  type CallToolResult,
  CallToolResultSchema,
  type ContentBlock,
  ErrorCode,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import type { JsonObject } from "../../../sdk/contract/schema.js";
import { type BackendToolContext, ToolError } from "../../agents/agent.js";
import { noTimeout } from "./connection.js";
import type { Settings } from "./options.js";
import type { Pool } from "./pool.js";

export interface Call {
  /** The server's name for the tool. */
  name: string;
  input: JsonObject;
  isReadOnly: boolean;
  timeoutMs: number;
}

/** With these, the server has looked at the request and said no, in words meant for its caller. */
const refusals = [ErrorCode.InvalidRequest, ErrorCode.MethodNotFound, ErrorCode.InvalidParams];
/** And with these it, or a gateway, has turned the request away unread. */
const refusingStatuses = [400, 401, 403, 404, 405, 413, 429];

/** Sends the call once. Whatever goes wrong after that, it is not sent again from here. */
export async function callTool(settings: Settings, pool: Pool, call: Call, context: BackendToolContext) {
  const { user, sessionId, metadata, signal } = context;
  // Half of the call's time is left for connecting and running. Once all of it has gone, the outcome is unknown.
  const connection = await pool
    .take({ user, sessionId, metadata }, { waitMs: call.timeoutMs / 2, signal })
    .catch((cause) => {
      throw cause instanceof ToolError ? cause : notRun(settings.name, cause);
    });
  connection.ask = context.ask;
  const request = { method: "tools/call", params: { name: call.name, arguments: call.input } };
  const result = await connection.client
    .request(request, CallToolResultSchema, { ...noTimeout, signal })
    .catch((cause) => {
      // Unless it was refused, the tool may still be running there, and must not put its questions to the next call.
      if (isRefusal(cause)) pool.keep(connection);
      else pool.drop(connection);
      throw signal.reason instanceof ToolError ? signal.reason : toolErrorFrom(settings.name, call, cause);
    });
  pool.keep(connection);
  return outputOf(result);
}

function isRefusal(cause: unknown): cause is McpError {
  return cause instanceof McpError && refusals.includes(cause.code);
}

function statusOf(cause: unknown): number {
  return (cause instanceof StreamableHTTPError && cause.code) || 0;
}

// Other messages than a refusal's may name an internal address, so they go only to the log.
function notRun(server: string, cause: unknown): ToolError {
  const problem = [401, 403].includes(statusOf(cause)) ? "refused the credentials" : "is not available";
  return new ToolError(`The ${server} server ${problem}, so the tool did not run.`, { cause });
}

function toolErrorFrom(server: string, { isReadOnly }: Call, cause: unknown): ToolError {
  if (isRefusal(cause)) return new ToolError(cause.message);
  if (refusingStatuses.includes(statusOf(cause))) return notRun(server, cause);
  return new ToolError(`The ${server} server failed during the call.`, { cause, outcomeUnknown: !isReadOnly });
}

function outputOf({ content, structuredContent: data, isError }: CallToolResult): unknown {
  const text = content.map(textOf).join("\n");
  if (isError) throw new ToolError(text || "The tool gave no reason.");
  if (!data) return text;
  // Servers are told to repeat their data as text, which the model need not read twice.
  return !text || isJsonOf(data, text) ? data : { text, data };
}

function isJsonOf(data: unknown, text: string): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(text), data);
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
