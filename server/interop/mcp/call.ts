import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  type Tool,
  UrlElicitationRequiredError,
} from "@modelcontextprotocol/client";
import type { JsonObject } from "../../../sdk/contract/schema.js";
import { type BackendToolContext, ToolError, ToolFault } from "../../agents/agent.js";
import { type Connection, noTimeout } from "./connection.js";
import { elicit } from "./elicit.js";
import type { Settings } from "./options.js";
import type { Pool } from "./pool.js";
import { outputOf } from "./result.js";

export interface Call {
  /** The server's name for the tool. */
  name: string;
  /** As the server listed it, since it may ask for some of the input in headers too. */
  inputSchema: JsonObject;
  input: JsonObject;
  isReadOnly: boolean;
  timeoutMs: number;
}

/** With these, the server has looked at the request and said no, in words meant for its caller. */
const refusals = [
  ProtocolErrorCode.InvalidRequest,
  ProtocolErrorCode.MethodNotFound,
  ProtocolErrorCode.InvalidParams,
  ProtocolErrorCode.MissingRequiredClientCapability,
  ProtocolErrorCode.UnsupportedProtocolVersion,
  ProtocolErrorCode.UrlElicitationRequired,
  // The headers do not match the body.
  -32020,
];
/** And with these it, or a gateway, has turned the request away unread. */
const refusingStatuses = [400, 401, 403, 404, 405, 413, 429];

/** Sends the call. Whatever goes wrong after that, it is sent again only if the server asks for that. */
export async function callTool(settings: Settings, pool: Pool, call: Call, context: BackendToolContext) {
  const { user, sessionId, metadata, mentions, signal } = context;
  // Half of the call's time is left for connecting and running. Once all of it has gone, the outcome is unknown.
  const connection = await pool
    .take({ user, sessionId, metadata, mentions }, { waitMs: call.timeoutMs / 2, signal })
    .catch((cause) => {
      throw cause instanceof ToolError ? cause : notRun(settings.name, cause);
    });
  connection.ask = context.ask;
  const result = await send(connection, call, context).catch((cause) => {
    // Unless it was refused, the tool may still be running there, and must not put its questions to the next call.
    if (isRefusal(cause)) pool.keep(connection);
    else pool.drop(connection);
    throw [signal.reason, cause].find((each) => each instanceof ToolError) ?? toolErrorFrom(settings.name, call, cause);
  });
  pool.keep(connection);
  return outputOf(result);
}

async function send(connection: Connection, call: Call, context: BackendToolContext): Promise<CallToolResult> {
  const { name, inputSchema, input } = call;
  const options = { ...noTimeout, signal: context.signal, toolDefinition: { name, inputSchema } as Tool };
  return connection.client.callTool({ name, arguments: input }, options).catch(async (error) => {
    // In 2025-11-25, this is how a server says that the user must visit a page before the tool can run.
    if (!(error instanceof UrlElicitationRequiredError) || error.elicitations.length === 0) throw error;
    for (const request of error.elicitations) {
      const { action } = await elicit(context.ask, { ...request, mode: "url" });
      if (action !== "accept") throw new ToolFault("The user did not go on at the link, so the tool did not run.");
    }
    return send(connection, call, context);
  });
}

function isRefusal(cause: unknown): cause is ProtocolError {
  return cause instanceof ProtocolError && refusals.includes(cause.code);
}

function statusOf(cause: unknown): number {
  return cause instanceof SdkHttpError ? cause.status : 0;
}

// Other messages than a refusal's may name an internal address, so they go only to the log.
function notRun(server: string, cause: unknown): ToolError {
  const problem = [401, 403].includes(statusOf(cause)) ? "refused the credentials" : "is not available";
  return new ToolFault(`The ${server} server ${problem}, so the tool did not run.`, { cause });
}

function toolErrorFrom(server: string, { isReadOnly }: Call, cause: unknown): ToolError {
  if (isRefusal(cause)) return new ToolFault(cause.message);
  if (refusingStatuses.includes(statusOf(cause))) return notRun(server, cause);
  return new ToolFault(`The ${server} server failed during the call.`, { cause, outcomeUnknown: !isReadOnly });
}
