import { Client } from "@modelcontextprotocol/client";
import type { AgentContext, BackendToolContext } from "../../agents/agent.js";
import { maxQuestions } from "../../engine/question.js";
import { elicit } from "./elicit.js";
import type { Settings } from "./options.js";
import { type Link, linkTo } from "./transport.js";

/**
 * One MCP session. Before 2026-07-28, a request for input does not say which call caused it. So a connection carries
 * one call at a time, and only ever those of one conversation.
 */
export interface Connection {
  readonly client: Client;
  /** Whom it works for. */
  context: AgentContext;
  /** That of the call in progress. */
  ask?: BackendToolContext["ask"];
  /** Hears that the server's tools have changed. */
  onToolsChanged?(): void;
  /** Connects, or if it has, checks that it is still fit to use. */
  prepare(): Promise<unknown>;
  close(): Promise<void>;
}

/** The deadlines are Sidecall's, since the SDK's would go on running while a person fills in a form. */
export const noTimeout = { timeout: 2 ** 31 - 1 };

/** Programs from before 2026-07-28. Some would take seconds, at each start, to ignore the question of their revision. */
const olderPrograms = new WeakSet<Settings>();

export function createConnection(settings: Settings, context: AgentContext): Connection {
  const client = new Client(
    { name: "sidecall", version: "1" },
    {
      capabilities: { elicitation: { form: { applyDefaults: true }, url: {} } },
      // An older program may ignore the question of its revision.
      versionNegotiation: { mode: "auto", probe: settings.url ? {} : { timeoutMs: settings.connectTimeoutMs / 2 } },
      inputRequired: { maxRounds: maxQuestions },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => connection.onToolsChanged?.() } },
    },
  );
  let link: Link | undefined;
  let closing: Promise<void> | undefined;

  async function connect(isOlder: boolean): Promise<unknown> {
    link = await linkTo(settings, () => connection.context);
    if (closing) return;
    await client.connect(link.transport, { ...noTimeout, prior: isOlder ? { kind: "legacy" } : undefined });
    if (settings.command && client.getProtocolEra() === "legacy") olderPrograms.add(settings);
    else olderPrograms.delete(settings);
    return link.listening?.();
  }

  const connection: Connection = {
    client,
    context,
    async prepare() {
      if (link) {
        const isModern = client.getProtocolEra() === "modern";
        return Promise.all([link.check?.(), isModern ? client.discover(noTimeout) : client.ping(noTimeout)]);
      }
      const isOlder = olderPrograms.has(settings);
      // Some older servers fail, or exit, when they are asked for their revision. And a program may have been upgraded.
      return connect(isOlder).catch(async () => {
        await link?.transport.close();
        return connect(!isOlder);
      });
    },
    close() {
      connection.ask = undefined;
      // The client has no transport yet while it asks for the revision.
      closing ??= Promise.resolve(link?.leave?.()).then(() => (client.transport ? client : link?.transport)?.close());
      return closing;
    },
  };

  client.setRequestHandler("elicitation/create", ({ params }) =>
    connection.ask ? elicit(connection.ask, params) : { action: "cancel" },
  );
  return connection;
}
