// Models that are reached in OpenAI's chat format, and keep stricter rules of their own behind it.
import { ok } from "node:assert";
import { type ChatBody, compatibleModel, openaiCompatible } from "./openai-chat.js";
import type { Provider } from "./provider.js";

export const mistral: Provider<ChatBody> = {
  ...openaiCompatible,
  name: "mistral",
  streamsReasoning: false,
  createModel: compatibleModel("mistral-large"),
  callIdPattern: /^[a-zA-Z0-9]{9}$/,
  check({ messages }) {
    ok(messages.at(-1)?.role !== "assistant", "Expected last role User or Tool but got assistant");
    for (const [index, message] of messages.entries()) {
      ok(!("reasoning_content" in message), "Extra inputs are not permitted: reasoning_content");
      ok(message.role !== "user" || messages[index - 1]?.role !== "tool", "Unexpected role 'user' after role 'tool'");
      ok(message.role !== "assistant" || message.content || message.tool_calls, "Assistant message must have content");
    }
  },
  stream({ id, body, answer }) {
    const calls = answer.calls?.map((call, index) => ({ id: `${id.slice(0, 8)}${index}`, ...call }));
    return openaiCompatible.stream({ id, body, answer: { ...answer, reasoning: undefined, calls } });
  },
};

export const bedrock: Provider<ChatBody> = {
  ...openaiCompatible,
  name: "bedrock",
  createModel: compatibleModel("amazon.nova-pro"),
  toolNamePattern: /^[a-zA-Z]\w{0,63}$/,
  callIdPattern: /^[\w-]{1,64}$/,
  check(body) {
    const { tools, entries } = openaiCompatible.read(body);
    const hasCalls = entries.some(({ type }) => type === "call");
    ok(tools.length > 0 || !hasCalls, "The toolConfig field must be defined when using toolUse and toolResult blocks");
    ok(!JSON.stringify(tools).includes('"$ref"'), "The input schema may not use $ref");
    ok(entries[0]?.type === "user", "A conversation must start with a user message");
    for (const [index, entry] of entries.entries()) {
      // The chat format gives a message of only calls an empty text, which the gateway leaves out.
      if (entry.type === "call" || (entries[index + 1]?.type === "call" && "text" in entry && !entry.text)) continue;
      ok(("text" in entry ? entry.text : entry.output).trim(), "Text blocks must contain non-whitespace text");
    }
  },
};
