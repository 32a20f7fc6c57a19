import { ok } from "node:assert";
import { chunks, idOf, inputText, namedEvent, usage } from "./events.js";
import { createAnthropic } from "./packages.js";
import type { Entry, Events, Provider, Step } from "./provider.js";

type Block =
  | { type: "text"; text: string }
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "tool_use" | "server_tool_use"; id: string; name: string; input: unknown }
  | { type: "tool_result" | "web_search_tool_result"; tool_use_id: string; content: unknown };

interface Message {
  role: "user" | "assistant" | "system";
  content: Block[];
}

interface Body {
  model: string;
  system?: { type: "text"; text: string }[];
  messages: Message[];
  tools?: { name: string; input_schema?: Record<string, unknown> }[];
  thinking?: { block_binding?: { prefix_mismatch_behavior: "error" | "drop_block" } };
}

const errorTypes: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export const anthropic: Provider<Body> = {
  name: "anthropic",
  streamsReasoning: true,
  createModel: (baseURL, apiKey) => createAnthropic({ baseURL, apiKey })("claude-sonnet-5-5"),
  path: "/messages",
  auth: { header: "x-api-key", refusalStatus: 401 },
  toolNamePattern: /^[\w-]{1,128}$/,
  callIdPattern: /^[\w-]+$/,
  read: ({ system = [], messages, tools = [] }) => ({
    system: [...system, ...messages.flatMap(({ role, content }) => (role === "system" ? content : []))].flatMap(
      (block) => (block.type === "text" ? [block.text] : []),
    ),
    // Its own tools have no schema.
    tools: tools.map(({ name, input_schema = { type: "object" } }) => ({ name, schema: input_schema })),
    entries: messages.flatMap(entriesOf),
  }),
  check,
  signatureOf: ({ id, answer }) => (answer.reasoning === undefined ? undefined : `sig_${id}`),
  stream,
  errorEvent: namedEvent("error", { error: { type: "overloaded_error", message: "Overloaded" } }),
  overflowMessage: "prompt is too long: 200001 tokens > 200000 maximum",
  errorBody: ({ status, message }) => ({ type: "error", error: { type: errorTypes[status] ?? "api_error", message } }),
};

function entriesOf({ role, content }: Message): Entry[] {
  return content.flatMap((block): Entry[] => {
    if (block.type === "tool_use") return [{ type: "call", id: block.id, name: block.name }];
    if (block.type === "tool_result") {
      const output = typeof block.content === "string" ? block.content : JSON.stringify(block.content);
      return [{ type: "result", id: block.tool_use_id, output }];
    }
    return block.type === "text" && role !== "system" ? [{ type: role, text: block.text }] : [];
  });
}

function check(body: Body, earlier: Step<Body>[]): void {
  const dropsUnboundThinking = body.thinking?.block_binding?.prefix_mismatch_behavior === "drop_block";
  for (const { text } of body.system ?? []) ok(text.trim(), "system: text blocks must contain non-whitespace text");

  checkServerCalls(body.messages);

  for (const [index, { content }] of body.messages.entries()) {
    const at = `messages.${index}`;
    ok(content.length > 0, `${at}: all messages must have non-empty content`);
    for (const block of content) {
      if (block.type === "text") ok(block.text.trim(), `${at}: text blocks must contain non-whitespace text`);
      if (block.type === "tool_use") ok(block.input?.constructor === Object, `${at}: input must be a dictionary`);
      if (block.type === "thinking") {
        const step = earlier.find(({ id }) => block.signature === `sig_${id}`);
        ok(step && step.answer.reasoning === block.thinking, `${at}: Invalid \`signature\` in \`thinking\` block`);
        const isBound = prefixOf(step.body) === prefixOf(body, index);
        ok(isBound || dropsUnboundThinking, `${at}: The block is bound to a different conversation`);
      }
    }
  }
}

/** A call that Anthropic runs may lack its result only in the turn that is still going on. */
function checkServerCalls(messages: Message[]): void {
  const open = new Set<string>();
  for (const { role, content } of messages) {
    for (const block of content) {
      if (block.type === "server_tool_use") {
        ok(block.id.startsWith("srvtoolu_"), "server_tool_use.id: String should match pattern '^srvtoolu_'");
        open.add(block.id);
      }
      if (block.type === "web_search_tool_result") ok(open.delete(block.tool_use_id), "unexpected `tool_use_id`");
      ok(role !== "user" || block.type === "tool_result" || open.size === 0, "a server tool use has no result");
    }
  }
}

/** Newer models accept a thinking block only after the system prompt, tools and messages that produced it. */
function prefixOf({ system, tools, messages }: Body, length = messages.length): string {
  const prefix = [system, tools, messages.slice(0, length)];
  return JSON.stringify(prefix, (key, value) => (key === "cache_control" ? undefined : value));
}

function stream({ id, body, answer: { reasoning, text, calls = [], finish, reason: ownReason } }: Step<Body>): Events {
  const blocks: { start: object; deltas: object[] }[] = [];
  if (reasoning !== undefined) {
    blocks.push({
      start: { type: "thinking", thinking: "" },
      deltas: [
        ...chunks(reasoning).map((thinking) => ({ type: "thinking_delta", thinking })),
        { type: "signature_delta", signature: `sig_${id}` },
      ],
    });
  }
  if (text !== undefined) {
    blocks.push({
      start: { type: "text", text: "" },
      deltas: chunks(text).map((text) => ({ type: "text_delta", text })),
    });
  }
  for (const [index, call] of calls.entries()) {
    const parts = inputText(call) === "{}" ? [""] : chunks(inputText(call));
    blocks.push({
      start: { type: "tool_use", id: idOf(call, `toolu_${id}${index}`), name: call.name, input: {} },
      deltas: parts.map((partial_json) => ({ type: "input_json_delta", partial_json })),
    });
  }

  const content = [
    namedEvent("message_start", {
      message: { id: `msg_${id}`, role: "assistant", model: body.model, usage: { input_tokens: usage.input } },
    }),
    namedEvent("ping"),
    ...blocks.flatMap(({ start, deltas }, index) => [
      namedEvent("content_block_start", { index, content_block: start }),
      ...deltas.map((delta) => namedEvent("content_block_delta", { index, delta })),
      namedEvent("content_block_stop", { index }),
    ]),
  ];
  const reason = finish ?? (calls.length > 0 ? "calls" : "stop");
  const ending = [
    namedEvent("message_delta", {
      delta: { stop_reason: ownReason ?? { calls: "tool_use", stop: "end_turn", length: "max_tokens" }[reason] },
      usage: { output_tokens: usage.output },
    }),
    namedEvent("message_stop"),
  ];
  return { content, ending };
}
