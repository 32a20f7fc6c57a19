import { setTimeout as delay } from "node:timers/promises";
import { type Client, specTypeSchemas } from "@modelcontextprotocol/client";
import { isJsonObject, type JsonObject } from "../../../sdk/contract/schema.js";
import type { AgentContext, BackendTool } from "../../agents/agent.js";
import { systemClock } from "../../clock.js";
import { within } from "../../deadline.js";
import type { Report } from "../../diagnostics.js";
import { fullIdOf } from "../../full-id.js";
import { type Connection, noTimeout } from "./connection.js";
import type { Settings } from "./options.js";
import type { Pool } from "./pool.js";

export interface Catalog {
  /** Gives a user's tools as they were last listed, or undefined if they never have been. It never rejects. */
  toolsOf(context: AgentContext): Promise<BackendTool[] | undefined>;
  /** A server has said that its tools changed. If it said so in a conversation's session, that may have its own. */
  noteChange(context: AgentContext, inOwnSession: boolean): void;
}

interface Entry {
  tools?: BackendTool[];
  refreshTime: number;
  /** The server has said that these tools are out of date. */
  hasChanged?: boolean;
  /** The list is one conversation's, and is read in its session. */
  isOwn?: boolean;
  /** The connection that made a shared list, which stays open to hear of changes. */
  listener?: Connection;
  /** What is worth waiting for, while there are no tools or they have changed. */
  arrival?: Promise<unknown>;
}

const freshMs = 5 * 60_000;
const retryMs = 5_000;
/** A server that has failed once holds up no later step for longer. */
const retryWaitMs = 1_000;
const maxEntries = 1_000;
const maxPages = 100;

export function createCatalog(
  settings: Settings,
  pool: Pool,
  report: Report,
  toolsFrom: (listed: JsonObject[]) => BackendTool[],
): Catalog {
  const { connectTimeoutMs } = settings;
  // With their own credentials, users may be shown different tools, and descriptions that are private.
  const isPerUser = typeof (settings.url === undefined ? settings.env : settings.headers) === "function";
  /** The least recently used is first. */
  const entries = new Map<string, Entry>();

  const sharedKeyOf = ({ user }: AgentContext): string => (isPerUser ? fullIdOf(user) : "");
  const ownKeyOf = ({ sessionId }: AgentContext): string => `session ${sessionId}`;

  function use(key: string, otherwise: Entry): Entry {
    const entry = entries.get(key) ?? otherwise;
    entries.delete(key);
    entries.set(key, entry);
    if (entries.size > maxEntries) entries.delete(entries.keys().next().value as string);
    return entry;
  }

  async function list(entry: Entry, context: AgentContext): Promise<JsonObject[]> {
    if (entry.listener) pool.drop(entry.listener);
    const connection = await pool.take(context, { waitMs: connectTimeoutMs, fresh: !entry.isOwn });
    const { client } = connection;
    const listed = await within(systemClock, connectTimeoutMs, "Listing", listTools(client)).catch((error) => {
      pool.drop(connection);
      throw error;
    });
    if (client.getServerCapabilities()?.tools?.listChanged) pool.keep(connection);
    else pool.drop(connection);
    entry.listener = entry.isOwn ? undefined : connection;
    return listed;
  }

  async function refresh(entry: Entry, context: AgentContext): Promise<void> {
    entry.refreshTime = Infinity;
    entry.hasChanged = false;
    try {
      entry.tools = toolsFrom(await list(entry, context));
      entry.refreshTime = Date.now() + freshMs;
    } catch (error) {
      entry.refreshTime = Date.now() + retryMs;
      report(`Listing the tools of the MCP server ${settings.name} failed`, error);
    }
  }

  return {
    async toolsOf(context) {
      const entry = use(entries.has(ownKeyOf(context)) ? ownKeyOf(context) : sharedKeyOf(context), { refreshTime: 0 });
      const { tools, hasChanged, refreshTime, arrival } = entry;
      if (refreshTime <= Date.now() || (hasChanged && refreshTime < Infinity)) {
        const refreshed = refresh(entry, context);
        const waitMs = arrival && !hasChanged ? retryWaitMs : connectTimeoutMs;
        if (!tools || hasChanged) entry.arrival = Promise.race([refreshed, delay(waitMs, undefined, { ref: false })]);
      }
      await entry.arrival;
      return entry.tools;
    },
    noteChange(context, inOwnSession) {
      const shared = entries.get(sharedKeyOf(context));
      if (shared) shared.hasChanged = true;
      if (inOwnSession) use(ownKeyOf(context), { tools: shared?.tools, refreshTime: 0, isOwn: true }).hasChanged = true;
    },
  };
}

// Not the SDK's `listTools`, which compiles each output schema, and fails as a whole for one malformed tool.
async function listTools(client: Client): Promise<JsonObject[]> {
  const pages: unknown[] = [];
  let cursor: string | undefined;
  do {
    if (pages.length >= maxPages) throw new Error(`the list goes on past ${maxPages} pages`);
    const page = await client.request(
      { method: "tools/list", params: { cursor } },
      specTypeSchemas.PaginatedResult,
      noTimeout,
    );
    pages.push((page as JsonObject).tools);
    cursor = page.nextCursor;
  } while (cursor);
  return pages.flat().filter(isJsonObject);
}
