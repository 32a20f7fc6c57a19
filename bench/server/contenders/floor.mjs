// The least that a server can do and still send each delta at once: node:http and one line a delta.
import { json } from "node:stream/consumers";
import { readEvents } from "../http.mjs";
import { streamAnswer } from "../model.mjs";

export function serve() {
  return {
    async listener(request, response) {
      const { question } = await json(request);
      response.writeHead(200, { "content-type": "text/event-stream" });
      for await (const event of streamAnswer(question, { delta: (delta) => ({ delta }) })) {
        response.write(`data: ${JSON.stringify(event)}\n\n`);
      }
      response.end();
    },
  };
}

export function ask(connection, question, onText) {
  return readEvents(connection, { question }, (event) => event.delta, onText);
}
