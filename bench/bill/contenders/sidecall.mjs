import { defineTool } from "sidecall";
import { createSidecall } from "sidecall/server";

export function create({ model, instructions, tools, result, database }) {
  const agent = { model, instructions, tools: tools.map((tool) => defineTool({ ...tool, effect: "read-only" })) };
  const client = createSidecall({ agents: { bench: agent }, authenticate: () => null, database }).as({
    userId: "user",
  });
  return async (text, page) => {
    const manifest = {
      tools: page.tools.map(({ name }) => ({ name })),
      context: [{ name: "page", valueJson: JSON.stringify(page.context) }],
    };
    const { sessionId, turn } = await client.sendMessage({ sessionKey: "bench", text, manifest, wait: true });
    const outcome = { case: "json", value: JSON.stringify(result) };
    const { callId } = turn.pendingCalls[0];
    return (await client.submitToolResult({ sessionId, callId, outcome, wait: true })).turn.text;
  };
}
