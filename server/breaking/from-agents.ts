import type { User } from "../../sdk/contract/tool.js";
import type { Agent } from "../agents/agent.js";
import { checkAgent, withSchemas } from "../agents/toolbox.js";
import { type Entry, entryOf } from "./snapshot.js";

/** The contracts of a config's agents. Tools that depend on the user are those that `user` has, or else none. */
export async function entriesOfAgents(agents: Record<string, Agent>, user: User | undefined): Promise<Entry[]> {
  const entries = Object.entries(agents).map(async ([name, agent]) => {
    checkAgent(name, agent);
    const { tools: given = [] } = agent;
    const tools =
      typeof given === "function" ? user && (await given({ user, sessionId: "", metadata: {}, mentions: [] })) : given;
    return [
      ...(await withSchemas(tools)).map((tool) => entryOf("tools", tool, { agent: name })),
      ...(agent.widgets ?? []).map((widget) => entryOf("widgets", widget, { agent: name })),
      ...(agent.state ?? []).map((state) => entryOf("state", state, { agent: name })),
    ];
  });
  return (await Promise.all(entries)).flat();
}
