import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { PaginatedResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { isJsonObject, type JsonObject } from "../../../sdk/contract/schema.js";
import type { AgentContext, BackendTool } from "../../agents/agent.js";
import { systemClock } from "../../clock.js";
import { within } from "../../deadline.js";
import type { Report } from "../../diagnostics.js";
import { noTimeout } from "./connection.js";
import type { Settings } from "./options.js";
import { ownerOf, type Pool } from "./pool.js";

/** Gives a user's tools as they were last listed, or undefined if they never have been. It never rejects. */
export type Catalog = (context: AgentContext) => Promise<BackendTool[] | undefined>;

interface Entry {
  tools?: BackendTool[];
  refreshTime: number;
  /** What is worth waiting for, while there are no tools. */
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

  async function refresh(entry: Entry, context: AgentContext): Promise<void> {
    entry.refreshTime = Infinity;
    try {
      const connection = await pool.take(context, { waitMs: connectTimeoutMs, fresh: true });
      const listed = await within(systemClock, connectTimeoutMs, "Listing", listTools(connection.client)).finally(() =>
        pool.drop(connection),
      );
      entry.tools = toolsFrom(listed);
      entry.refreshTime = Date.now() + freshMs;
    } catch (error) {
      entry.refreshTime = Date.now() + retryMs;
      report(`Listing the tools of the MCP server ${settings.name} failed`, error);
    }
  }

  return async (context) => {
    const key = isPerUser ? ownerOf(context) : "";
    const entry = entries.get(key) ?? { refreshTime: 0 };
    entries.delete(key);
    entries.set(key, entry);
    if (entries.size > maxEntries) entries.delete(entries.keys().next().value as string);
    if (entry.refreshTime <= Date.now()) {
      const patience = delay(entry.arrival ? retryWaitMs : connectTimeoutMs, undefined, { ref: false });
      entry.arrival = Promise.race([refresh(entry, context), patience]);
    }
    if (!entry.tools) await entry.arrival;
    return entry.tools;
  };
}

// Not the SDK's `listTools`, which compiles each output schema, and fails as a whole for one malformed tool.
async function listTools(client: Client): Promise<JsonObject[]> {
  const pages: unknown[] = [];
  let cursor: string | undefined;
  do {
    if (pages.length >= maxPages) throw new Error(`the list goes on past ${maxPages} pages`);
    const page = await client.request({ method: "tools/list", params: { cursor } }, PaginatedResultSchema, noTimeout);
    pages.push(page.tools);
    cursor = page.nextCursor;
  } while (cursor);
  return pages.flat().filter(isJsonObject);
}
