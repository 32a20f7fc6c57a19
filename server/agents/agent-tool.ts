import { createHash } from "node:crypto";
import { defineTool, type ToolSpec } from "../../sdk/contract/tool.js";
import { startChild } from "../engine/children.js";
import { type Agent, type AgentTool, implement } from "./agent.js";
import { timeoutOf } from "./check-call.js";
import { Ending } from "./ending.js";

export interface AgentToolOptions
  extends Pick<ToolSpec<{ message: string }>, "description" | "title" | "approval" | "background"> {
  /** The tool's name. Defaults to the agent's. */
  name?: string;
  /** How long the subagent has in which to answer, with its waits for the user. Defaults to a day. */
  timeoutMs?: number;
}

const message = {
  type: "string",
  pattern: "\\S",
  // Within the limit on a message, whatever the characters.
  maxLength: 32_000,
  description: "The task, with all that is needed to do it. The agent cannot read this conversation.",
};
const input = { type: "object", properties: { message }, required: ["message"] };

/**
 * A tool that hands a task to another of the server's agents, and gives its answer.
 *
 * @example
 * const tools = [agentTool("billing", { description: "Ask about invoices." })];
 */
export function agentTool(agent: string, options: AgentToolOptions): AgentTool {
  // Each of the subagent's own calls asks for approval by its own rules.
  const { name = agent, approval = false, ...rest } = options;
  // Its code only notes that a child is wanted, in the commit that ends it.
  const tool = defineTool({ ...rest, name, approval, input, mode: "backend", idempotent: true } as ToolSpec<
    unknown,
    unknown,
    "backend"
  >);
  const timeoutMs = timeoutOf({ ...tool, background: true });
  const begin = (callId: string): Ending => {
    const sessionId = createHash("sha256").update(`child of ${callId}`).digest("hex").slice(0, 32);
    return new Ending((change, itemId) => startChild(change, itemId, { sessionId, agent }, change.now + timeoutMs));
  };
  return { ...implement(tool, (_, { callId }) => begin(callId)), subagent: agent };
}

/** Finds at start-up a subagent that the server lacks, unless the tools depend on the user. */
export function checkSubagents(agents: ReadonlyMap<string, Agent>): void {
  for (const [name, { tools }] of agents) {
    for (const { subagent } of Array.isArray(tools) ? tools : []) {
      if (subagent === undefined || agents.has(subagent)) continue;
      throw new Error(
        `Agent ${JSON.stringify(name)}: agentTool(${JSON.stringify(subagent)}) names no agent in \`agents\`.`,
      );
    }
  }
}
