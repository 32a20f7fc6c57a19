// A model's server on loopback, which speaks OpenAI's Chat Completions. It runs beside the readers, and is not measured.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { streamAnswer } from "./model.mjs";

export function chunk(delta, finish_reason = null) {
  const choices = [{ index: 0, delta, finish_reason }];
  return JSON.stringify({ id: "answer", object: "chat.completion.chunk", created: 1, model: "mock", choices });
}

const parts = {
  opening: [chunk({ role: "assistant", content: "" })],
  delta: (content) => chunk({ content }),
  closing: [chunk({}, "stop"), "[DONE]"],
};

export async function withProvider(work) {
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for await (const data of streamAnswer(messages.at(-1).content, parts)) response.write(`data: ${data}\n\n`);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return work(`http://127.0.0.1:${server.address().port}/v1`).finally(() => server.close().closeAllConnections());
}
