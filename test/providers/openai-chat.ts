import { chunks, dataEvent, idOf, inputText, usage } from "./events.js";
import { type Content, openaiConventions, textsOf } from "./openai.js";
import { createOpenAI, createOpenAICompatible, createOpenRouter } from "./packages.js";
import type { Call, Entry, Events, Provider, Step } from "./provider.js";

type Message =
  | { role: "system" | "developer" | "user"; content: Content }
  | { role: "assistant"; content: Content; tool_calls?: { id: string; function: { name: string } }[] }
  | { role: "tool"; content: Content; tool_call_id: string };

export interface ChatBody {
  model: string;
  messages: Message[];
  tools?: { function: { name: string; parameters: Record<string, unknown> } }[];
  stream_options?: { include_usage?: boolean };
}

export const openaiChat: Provider<ChatBody> = {
  ...openaiConventions,
  name: "openai-chat",
  streamsReasoning: false,
  createModel: (baseURL, apiKey) => createOpenAI({ baseURL, apiKey }).chat("gpt-4.1"),
  path: "/chat/completions",
  callIdPattern: /^.{1,40}$/,
  read: ({ messages, tools = [] }) => ({
    system: messages.flatMap(({ role, content }) =>
      role === "system" || role === "developer" ? textsOf(content) : [],
    ),
    tools: tools.map((tool) => ({ name: tool.function.name, schema: tool.function.parameters })),
    entries: messages.flatMap(entriesOf),
  }),
  stream: (step) => stream(step, [], inputText),
  errorEvent: dataEvent(openaiConventions.errorBody({ status: 500, message: "The server had an error." })),
  overflowMessage: "This model's maximum context length is 128000 tokens. However, your messages resulted in 128001.",
};

/** One gateway serves many models, so they all have the same provider name. */
export function compatibleModel(modelId: string): Provider["createModel"] {
  return (baseURL, apiKey) => createOpenAICompatible({ name: "gateway", baseURL, apiKey, includeUsage: true })(modelId);
}

/** The same format as other servers speak it: with reasoning, and with no arguments for an empty input. */
export const openaiCompatible: Provider<ChatBody> = {
  ...openaiChat,
  name: "openai-compatible",
  streamsReasoning: true,
  createModel: compatibleModel("local"),
  stream: (step) => stream(step, chunks(step.answer.reasoning), (call) => inputText(call).replace(/^{}$/, "")),
};

export const openrouter: Provider<ChatBody> = {
  ...openaiChat,
  name: "openrouter",
  createModel: (baseURL, apiKey) => createOpenRouter({ baseURL, apiKey })("openai/gpt-4.1"),
  // It always ends with the counts, and gives a status as an error's code.
  stream: (step) => stream({ ...step, body: { ...step.body, stream_options: { include_usage: true } } }, [], inputText),
  errorEvent: dataEvent({ error: { code: 502, message: "Provider disconnected" } }),
  errorBody: ({ status, message }) => ({ error: { code: status, message } }),
};

function entriesOf(message: Message): Entry[] {
  const texts = textsOf(message.content);
  switch (message.role) {
    case "user":
      return texts.map((text) => ({ type: "user", text }));
    case "assistant":
      return [
        { type: "assistant", text: texts.join("") },
        ...(message.tool_calls ?? []).map((call): Entry => ({ type: "call", id: call.id, name: call.function.name })),
      ];
    case "tool":
      return [{ type: "result", id: message.tool_call_id, output: texts.join("") }];
    default:
      return [];
  }
}

function stream({ id, body, answer }: Step<ChatBody>, reasoning: string[], encode: (call: Call) => string): Events {
  const { text, calls = [], finish, reason } = answer;
  const event = (data: object) =>
    dataEvent({ id: `chatcmpl-${id}`, object: "chat.completion.chunk", created: 1, model: body.model, ...data });
  const delta = (delta: object, finish_reason: string | null = null) =>
    event({ choices: [{ index: 0, delta, finish_reason }] });
  const tokens = {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.output,
  };

  const content = [
    delta({ role: "assistant", content: "" }),
    ...reasoning.map((reasoning_content) => delta({ reasoning_content })),
    ...chunks(text).map((content) => delta({ content })),
    ...calls.flatMap((call, index) => [
      delta({
        tool_calls: [
          {
            index,
            id: idOf(call, `call_${id}${index}`),
            type: "function",
            function: { name: call.name, arguments: "" },
          },
        ],
      }),
      ...chunks(encode(call)).map((part) => delta({ tool_calls: [{ index, function: { arguments: part } }] })),
    ]),
  ];
  const ending = [
    delta({}, reason ?? finish ?? (calls.length > 0 ? "tool_calls" : "stop")),
    ...(body.stream_options?.include_usage ? [event({ choices: [], usage: tokens })] : []),
    "data: [DONE]\n\n",
  ];
  return { content, ending };
}
