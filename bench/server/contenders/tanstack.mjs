import { json } from "node:stream/consumers";
import { chat, toServerSentEventsResponse } from "@tanstack/ai";
import { readEvents } from "../http.mjs";
import { streamAnswer } from "../model.mjs";

// Its events have the fields of those from TanStack's own test adapter.
const mock = {
  kind: "text",
  name: "mock",
  model: "mock",
  chatStream({ messages, model, runId = "run", threadId }) {
    const messageId = `${runId}-text`;
    const timestamp = Date.now();
    return streamAnswer(messages.at(-1).content, {
      opening: [
        { type: "RUN_STARTED", runId, threadId, model, timestamp },
        { type: "TEXT_MESSAGE_START", messageId, role: "assistant", model, timestamp },
      ],
      delta: (delta) => ({ type: "TEXT_MESSAGE_CONTENT", messageId, delta, model, timestamp }),
      closing: [
        { type: "TEXT_MESSAGE_END", messageId, model, timestamp },
        { type: "RUN_FINISHED", runId, threadId, model, timestamp, finishReason: "stop" },
      ],
    });
  },
};

export async function serve({ providerUrl: baseURL }) {
  const adapter = baseURL
    ? (await import("@tanstack/ai-openai")).createOpenaiChatCompletions("mock", "none", { baseURL })
    : mock;
  return {
    async listener(request, response) {
      const { messages, threadId } = await json(request);
      const { status, headers, body } = toServerSentEventsResponse(chat({ adapter, messages, threadId }));
      response.writeHead(status, Object.fromEntries(headers));
      for await (const chunk of body) response.write(chunk);
      response.end();
    },
  };
}

export function ask(connection, content, onText) {
  const body = { threadId: connection.user, messages: [{ role: "user", content }] };
  return readEvents(connection, body, (event) => event.type === "TEXT_MESSAGE_CONTENT" && event.delta, onText);
}
