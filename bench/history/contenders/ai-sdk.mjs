import { json } from "node:stream/consumers";
import { convertToModelMessages, pipeUIMessageStreamToResponse, streamText, toUIMessageStream } from "ai";
import { z } from "zod";
import { readEvents } from "../../server/http.mjs";
import { modelAt } from "../../server/model.mjs";
import { answer, longTurns, lookUp, result, tool } from "../script.mjs";

export async function serve({ providerUrl }) {
  const model = await modelAt(providerUrl);
  const tools = { [tool.name]: { description: tool.description, inputSchema: z.object({}), execute: () => result } };
  return {
    async listener(request, response) {
      const { messages } = await json(request);
      const { stream } = streamText({ model, tools, messages: await convertToModelMessages(messages) });
      await pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream }) });
    },
  };
}

/** The page holds the history, and sends all of it with each question. */
export function open(connection) {
  const messages = [];
  const add = (role, ...parts) => messages.push({ id: `${messages.length}`, role, parts });
  for (let turn = 0; turn < longTurns; turn++) {
    const call = { type: `tool-${tool.name}`, toolCallId: `call_${turn}`, state: "output-available" };
    add("user", { type: "text", text: lookUp });
    add("assistant", { ...call, input: {}, output: result }, { type: "step-start" }, { type: "text", text: answer });
  }
  return async (question) => {
    let text;
    add("user", { type: "text", text: question });
    const deltaOf = (event) => event.type === "text-delta" && event.delta;
    await readEvents(connection, { messages }, deltaOf, (soFar) => (text = soFar));
    add("assistant", { type: "text", text });
    return text;
  };
}
