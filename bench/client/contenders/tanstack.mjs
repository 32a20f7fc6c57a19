import { BatchStrategy, ChatClient, fetchServerSentEvents, parsePartialJSON } from "@tanstack/ai-client";
import { parseSeldom } from "../parse-seldom.mjs";
import { agUiStream } from "../sse.mjs";

const batchSize = 10;

export function record(scenario) {
  return { stream: agUiStream(scenario) };
}

export async function receive({ kind, history }, onValue) {
  const parse = parseSeldom(parsePartialJSON);

  function read(messages) {
    const part = messages.at(-1)?.parts.at(-1);
    return kind === "text" ? part?.content : (part?.input ?? parse(part?.arguments));
  }

  const client = new ChatClient({
    threadId: "thread",
    connection: fetchServerSentEvents("/api/chat"),
    initialMessages: history.map(({ id, role, text }) => ({ id, role, parts: [{ type: "text", content: text }] })),
    streamProcessor: { chunkStrategy: new BatchStrategy(batchSize) },
    onMessagesChange: (messages) => onValue(read(messages)),
  });
  await client.sendMessage("Go on.");
  if (client.getError()) throw client.getError();
  const messages = client.getMessages();
  client.dispose();
  return { value: read(messages), messageCount: messages.length };
}
