// The least that a server can do and still send each delta at once: node:http and one line a delta.
import { json } from "node:stream/consumers";
import { readEvents } from "../http.mjs";
import { modelAt, streamAnswer } from "../model.mjs";

export async function serve({ providerUrl }) {
  const model = providerUrl && (await modelAt(providerUrl));
  const answerTo = async (text) =>
    model
      ? (await model.doStream({ prompt: [{ role: "user", content: [{ type: "text", text }] }] })).stream
      : streamAnswer(text, { delta: (delta) => ({ delta }) });
  return {
    async listener(request, response) {
      const { question } = await json(request);
      response.writeHead(200, { "content-type": "text/event-stream" });
      for await (const { delta } of await answerTo(question)) {
        if (delta) response.write(`data: ${JSON.stringify({ delta })}\n\n`);
      }
      response.end();
    },
  };
}

export function ask(connection, question, onText) {
  return readEvents(connection, { question }, (event) => event.delta, onText);
}
