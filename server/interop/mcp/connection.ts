import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import {
  type ElicitRequestFormParams,
  ElicitRequestSchema,
  type ElicitResult,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import type { AgentContext, BackendToolContext } from "../../agents/agent.js";
import type { Settings } from "./options.js";
import { type Link, linkTo } from "./transport.js";

/**
 * One MCP session. A request for input does not say which call caused it, so a connection carries one call at a
 * time, and only ever those of one conversation.
 */
export interface Connection {
  readonly client: Client;
  /** Whom it works for. */
  context: AgentContext;
  /** That of the call in progress. */
  ask?: BackendToolContext["ask"];
  /** Connects, or if it has, checks that it is still fit to use. */
  prepare(): Promise<unknown>;
  close(): Promise<void>;
}

/** The deadlines are Sidecall's, since the SDK's would go on running while a person fills in a form. */
export const noTimeout = { timeout: 2 ** 31 - 1 };

export function createConnection(settings: Settings, context: AgentContext): Connection {
  const capabilities = { elicitation: { form: { applyDefaults: true } } };
  const client = new Client({ name: "sidecall", version: "1" }, { capabilities });
  let link: Link | undefined;
  let closing: Promise<void> | undefined;
  let isProbing = false;

  const connection: Connection = {
    client,
    context,
    async prepare() {
      if (link) return Promise.all([link.check?.(), client.ping(noTimeout)]);
      link = await linkTo(settings, () => connection.context);
      if (closing) return;
      await client.connect(link.transport, noTimeout);
      return link.listening?.();
    },
    close() {
      connection.ask = undefined;
      closing ??= Promise.resolve(link?.leave?.()).then(() => client.close());
      return closing;
    },
  };

  client.setRequestHandler(ElicitRequestSchema, ({ params }) =>
    // The SDK has refused any other mode.
    connection.ask ? elicit(connection.ask, params as ElicitRequestFormParams) : { action: "cancel" },
  );
  // When an HTTP server dies, the SDK leaves the call waiting. An McpError is an answer or a delay, and no death.
  client.onerror = async () => {
    if (!connection.ask || isProbing) return;
    isProbing = true;
    await client.ping().catch((error) => (error instanceof McpError ? undefined : client.close()));
    isProbing = false;
  };
  return connection;
}

/** The SDK has cut the schema down to flat fields, with no patterns and no references. */
async function elicit(ask: BackendToolContext["ask"], params: ElicitRequestFormParams): Promise<ElicitResult> {
  const { properties, required = [] } = params.requestedSchema;
  const answer = await ask<ElicitResult["content"]>(params.message, {
    type: "object",
    properties,
    required: required.filter((name) => Object.hasOwn(properties, name)),
    additionalProperties: false,
  });
  if (answer.status === "answered") return { action: "accept", content: answer.value };
  return { action: answer.status === "denied" ? "decline" : "cancel" };
}
