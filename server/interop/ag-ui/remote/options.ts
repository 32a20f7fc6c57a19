import type { JsonObject } from "../../../../sdk/contract/schema.js";
import type { Tool } from "../../../../sdk/contract/tool.js";
import type { Agent, PerUser } from "../../../agents/agent.js";

export interface RemoteAgentOptions
  extends Pick<
    Agent,
    "tools" | "widgets" | "state" | "pageTools" | "attachments" | "helperModel" | "followUps" | "maxSteps"
  > {
  /** Where the agent takes AG-UI's POST. It must be http or https. */
  url: PerUser<string | URL>;
  /** Sent with each request. The user's own credentials never are. */
  headers?: PerUser<Record<string, string>>;
  /** AG-UI's `forwardedProps`. Defaults to `{}`. */
  forwardedProps?: PerUser<JsonObject>;
  /** How the calls of the agent's own tools show, by name. By default one is mutating, and the page sees its result. */
  ownTools?: Record<string, Partial<Pick<Tool, "title" | "effect" | "showResult">>>;
  /** How long the agent may be silent. Defaults to 180,000. */
  timeoutMs?: number;
  /** How long one of its streams may last. Defaults to 900,000. */
  maxDurationMs?: number;
}

/** Its error leaves the URL out, since that may hold a secret. */
export function checkedUrl(given: string | URL): URL {
  const url = URL.canParse(String(given)) ? new URL(given) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new Error("remoteAgent: url must be an http or https URL, with any credentials in `headers`");
}
