// The reading side is bare node:http, so that it takes little of the machine from the server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";

export async function post({ port, agent }, path, headers, body) {
  const sent = request({ host: "127.0.0.1", port, agent, path, method: "POST", headers }).end(body);
  const [response] = await once(sent, "response");
  assert.equal(response.statusCode, 200, `${path} was refused`);
  return response;
}

/** Posts JSON and reads server-sent events to their end. Calls `onText` with the text so far. */
export async function readEvents(connection, body, deltaOf, onText) {
  const response = await post(connection, "/", { "content-type": "application/json" }, JSON.stringify(body));
  let text = "";
  let unfinished = "";
  for await (const chunk of response.setEncoding("utf8")) {
    const events = (unfinished + chunk).split("\n\n");
    unfinished = events.pop();
    for (const event of events) {
      const delta = event.startsWith("data: {") && deltaOf(JSON.parse(event.slice("data: ".length)));
      if (!delta) continue;
      text += delta;
      onText(text);
    }
  }
}
