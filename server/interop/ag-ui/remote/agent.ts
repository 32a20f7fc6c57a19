import type { Agent } from "../../../agents/agent.js";
import type { RemoteAgent } from "../../../runtime/step-job.js";
import { checkedUrl, type RemoteAgentOptions } from "./options.js";

/**
 * An agent that runs elsewhere and speaks AG-UI. Sidecall keeps its log, and runs the calls to `tools`.
 *
 * @example
 * const research = remoteAgent({ url: "http://127.0.0.1:8000/", tools: [cartAdd] });
 */
export function remoteAgent(options: RemoteAgentOptions): Agent {
  const { url, headers, forwardedProps, ownTools, timeoutMs, maxDurationMs, ...shared } = options;
  if (typeof url !== "function") checkedUrl(url);
  for (const [name, value = 1] of Object.entries({ timeoutMs, maxDurationMs })) {
    if (!(value >= 1 && value < 2 ** 31)) throw new Error(`remoteAgent: ${name} must be from 1 to ${2 ** 31 - 1}`);
  }
  const agent: RemoteAgent = {
    ...shared,
    model: [],
    modelTimeoutMs: timeoutMs,
    turnTaker: { takeStep: async (job) => (await import("./turn.js")).takeStep(job, options) },
  };
  return agent;
}
