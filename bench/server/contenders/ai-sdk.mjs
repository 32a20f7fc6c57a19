import { json } from "node:stream/consumers";
import { convertToModelMessages, pipeUIMessageStreamToResponse, streamText, toUIMessageStream } from "ai";
import { readEvents } from "../http.mjs";
import { modelAt } from "../model.mjs";

export async function serve({ providerUrl }) {
  const model = await modelAt(providerUrl);
  return {
    async listener(request, response) {
      const { messages } = await json(request);
      const { stream } = streamText({ model, messages: await convertToModelMessages(messages) });
      await pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream }) });
    },
  };
}

export function ask(connection, text, onText) {
  const messages = [{ id: "question", role: "user", parts: [{ type: "text", text }] }];
  return readEvents(connection, { messages }, (event) => event.type === "text-delta" && event.delta, onText);
}
