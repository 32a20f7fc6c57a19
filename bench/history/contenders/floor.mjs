// The provider's package alone, on a prompt that is already in memory.
import { json } from "node:stream/consumers";
import { readEvents } from "../../server/http.mjs";
import { modelAt } from "../../server/model.mjs";
import { answer, longTurns, lookUp, result, tool } from "../script.mjs";

const says = (role, text) => ({ role, content: [{ type: "text", text }] });

function longTurn(_, turn) {
  const call = { toolCallId: `call_${turn}`, toolName: tool.name };
  return [
    says("user", lookUp),
    { role: "assistant", content: [{ type: "tool-call", ...call, input: {} }] },
    { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "json", value: result } }] },
    says("assistant", answer),
  ];
}

export async function serve({ providerUrl }) {
  const model = await modelAt(providerUrl);
  const tools = [{ type: "function", ...tool, inputSchema: { type: "object", properties: {} } }];
  const prompts = {};
  return {
    async listener(request, response) {
      const { user, question } = await json(request);
      prompts[user] ??= Array.from({ length: longTurns }, longTurn).flat();
      prompts[user].push(says("user", question));
      response.writeHead(200, { "content-type": "text/event-stream" });
      for await (const { delta } of (await model.doStream({ prompt: prompts[user], tools })).stream) {
        if (delta) response.write(`data: ${JSON.stringify({ delta })}\n\n`);
      }
      prompts[user].push(says("assistant", answer));
      response.end();
    },
  };
}

export function open(connection) {
  return async (question) => {
    let text;
    const deltaOf = (event) => event.delta;
    await readEvents(connection, { user: connection.user, question }, deltaOf, (soFar) => (text = soFar));
    return text;
  };
}
