import type { JsonObject } from "../../../sdk/contract/schema.js";
import type { ToolSpec } from "../../../sdk/contract/tool.js";
import type { PerUser } from "../../agents/agent.js";
import type { Logger } from "../../diagnostics.js";

/** What to say of a tool. Only its description and its input's schema come from the server. */
export type McpToolSpec = Partial<Omit<ToolSpec<JsonObject>, "mode" | "input" | "output" | "requiredOnPage">>;

export interface McpHttpServer {
  /** A streamable HTTP endpoint. */
  url: string | URL;
  /** A function is called for each HTTP request, so it can give each user's own credentials, and renew them. */
  headers?: PerUser<Record<string, string> | Headers>;
  command?: undefined;
}

export interface McpStdioServer {
  /** Started with no shell, once for each connection. */
  command: string;
  args?: readonly string[];
  cwd?: string;
  /**
   * Added to a few harmless variables, such as PATH and HOME. The rest of this process's are not passed on.
   * A function is called before each tool call, and a process whose values have changed is replaced.
   */
  env?: PerUser<Record<string, string>>;
  url?: undefined;
}

export type McpClientOptions = (McpHttpServer | McpStdioServer) & {
  /** Goes before each tool's name: "search" of "tickets" is "tickets.search". */
  name: string;
  /** The tools that the model may call, by the server's names for them. No other is ever offered. */
  tools: readonly string[] | Record<string, McpToolSpec>;
  /** The time in which the server must connect, or list its tools. Defaults to 10,000. */
  connectTimeoutMs?: number;
  /** Defaults to 256 over HTTP, and 32 processes over stdio. One user's calls may hold a quarter of them. */
  maxConnections?: number;
  /** Hears why a tool could not be listed. Defaults to `console`. */
  logger?: Logger;
};

/** The options, checked and with their defaults. */
export type Settings = McpClientOptions & { connectTimeoutMs: number; maxConnections: number };

export function settingsFrom(options: McpClientOptions): Settings {
  const { name, url, command, tools, connectTimeoutMs = 10_000, maxConnections = url ? 256 : 32 } = options;
  const refuse = (problem: string): never => {
    throw new Error(`createMcpClient needs ${problem}.`);
  };
  if (typeof name !== "string" || !name) refuse("a `name`");
  if (!url === !command) refuse("either a `url` or a `command`");
  if (url && !(URL.canParse(url) && /^https?:$/.test(new URL(url).protocol))) refuse("a `url` that is http or https");
  if (typeof tools !== "object" || Object.keys(tools ?? {}).length === 0) {
    refuse("`tools`: the names of those that the model may call");
  }
  for (const [field, value] of Object.entries({ connectTimeoutMs, maxConnections })) {
    if (!(Number.isInteger(value) && value >= 1 && value < 2 ** 31)) refuse(`\`${field}\` to be a whole number from 1`);
  }
  return { ...options, connectTimeoutMs, maxConnections };
}
