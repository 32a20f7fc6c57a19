import { HttpAgent } from "@ag-ui/client";
import { parseSeldom } from "../parse-seldom.mjs";
import { agUiStream } from "../sse.mjs";

export function record(scenario) {
  return { stream: agUiStream(scenario) };
}

export async function receive({ kind, history }, onValue) {
  const initialMessages = history.map(({ id, role, text }) => ({ id, role, content: text }));
  const agent = new HttpAgent({ url: "/api/chat", initialMessages });
  agent.addMessage({ id: "question", role: "user", content: "Go on." });
  // Despite its type, `partialToolCallArgs` is text: the JSON so far, closed off.
  const parse = parseSeldom(JSON.parse);
  const subscriber =
    kind === "text"
      ? { onMessagesChanged: ({ messages }) => onValue(messages.at(-1).content) }
      : { onToolCallArgsEvent: ({ partialToolCallArgs }) => onValue(parse(partialToolCallArgs)) };
  await agent.runAgent({}, subscriber);
  const { content, toolCalls } = agent.messages.at(-1);
  const value = kind === "text" ? content : JSON.parse(toolCalls[0].function.arguments);
  return { value, messageCount: agent.messages.length };
}
