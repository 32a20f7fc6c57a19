// Each page talks to its own kind of server, so that deltas reach it as they would in an app.
// A server gives its `listener`, and the `setup` that its page is opened with.
import { json } from "node:stream/consumers";
import { convertToModelMessages, pipeUIMessageStreamToResponse, streamText, toUIMessageStream } from "ai";
import { createSidecall, defineAgent } from "sidecall/server";
import { createModel, pacedAnswer } from "./model.mjs";

async function sidecall({ history, answer }, database) {
  const turns = [];
  for (const { role, text } of history) {
    if (role === "user") turns.push({ text, replies: [] });
    else turns.at(-1).replies.push(text);
  }
  const replies = turns.map((turn) => turn.replies);
  const user = { userId: "reader" };
  const server = createSidecall({
    // A summary would take one turn's replies.
    agents: { bench: defineAgent({ model: createModel(answer, () => replies.shift()), contextTokens: 10_000_000 }) },
    authenticate: () => user,
    // The history is written far faster than a person types.
    limits: { user: { messagesPerMinute: Infinity, tokensPerDay: Infinity } },
    database,
  });
  let sessionId;
  for (const { text } of turns) ({ sessionId } = await server.as(user).sendMessage({ sessionId, text, wait: true }));
  return { listener: server.node, setup: { sessionId }, close: () => server.close() };
}

function aiSdk({ history, answer }) {
  async function listener(request, response) {
    const messages = await convertToModelMessages((await json(request)).messages);
    const stream = toUIMessageStream({ stream: streamText({ model: createModel(answer), messages }).stream });
    await pipeUIMessageStreamToResponse({ response, stream });
  }
  return { listener, setup: { history } };
}

function floor({ history, answer }) {
  async function listener(_, response) {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for await (const delta of pacedAnswer(answer)) response.write(delta);
    response.end();
  }
  return { listener, setup: { history } };
}

export const servers = { sidecall, "ai-sdk": aiSdk, streamdown: aiSdk, floor };
