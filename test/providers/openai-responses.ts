import { ok } from "node:assert";
import { chunks, idOf, inputText, namedEvent, usage } from "./events.js";
import { type Content, openaiConventions, textsOf } from "./openai.js";
import { createOpenAI } from "./packages.js";
import type { Call, Entry, Events, Provider, Step } from "./provider.js";

type Item = { id?: string } & (
  | { type?: "message"; role: "system" | "developer" | "user" | "assistant"; content: Content }
  | { type: "item_reference" }
  | { type: "reasoning"; encrypted_content?: string }
  | { type: "function_call"; call_id: string; name: string }
  | { type: "function_call_output"; call_id: string; output: Content }
);

interface Body {
  model: string;
  input: Item[];
  tools?: { name: string; parameters: Record<string, unknown>; strict?: boolean }[];
  store?: boolean;
  include?: string[];
}

export const openaiResponses: Provider<Body> = {
  ...openaiConventions,
  name: "openai-responses",
  streamsReasoning: true,
  createModel: (baseURL, apiKey) => createOpenAI({ baseURL, apiKey })("gpt-5"),
  path: "/responses",
  callIdPattern: /^.{1,64}$/,
  read: ({ input, tools = [] }) => ({
    system: input.flatMap((item) =>
      "role" in item && /system|developer/.test(item.role) ? textsOf(item.content) : [],
    ),
    tools: tools.flatMap(({ name, parameters }) => (parameters ? { name, schema: parameters } : [])),
    entries: input.flatMap(entriesOf),
  }),
  check,
  signatureOf: ({ id, answer }) => (answer.reasoning === undefined ? undefined : `rs_${id}`),
  stream,
  errorEvent: namedEvent("error", {
    sequence_number: 99,
    error: { type: "server_error", code: "server_error", message: "The server had an error.", param: null },
  }),
  overflowMessage: "Your input exceeds the context window of this model.",
};

function entriesOf(item: Item): Entry[] {
  switch (item.type) {
    case "function_call":
      return [{ type: "call", id: item.call_id, name: item.name }];
    case "function_call_output":
      return [{ type: "result", id: item.call_id, output: textsOf(item.output).join("") }];
    case "item_reference":
    case "reasoning":
      return [{ type: "assistant", text: "" }];
    default: {
      const { role, content } = item;
      return role === "user" || role === "assistant" ? textsOf(content).map((text) => ({ type: role, text })) : [];
    }
  }
}

function check({ input }: Body, earlier: Step<Body>[]): void {
  for (const [index, item] of input.entries()) {
    // Only reasoning and messages are tracked.
    if (item.id === undefined || !/^(rs|msg)_/.test(item.id)) continue;
    const step = earlier.find(({ id }) => item.id === `rs_${id}` || item.id === `msg_${id}`);
    ok(step && (item.type !== "item_reference" || step.body.store !== false), `Item with id '${item.id}' not found`);
    ok(input.findIndex(({ id }) => id === item.id) === index, `Duplicate item found with id ${item.id}`);
    if (item.type === "reasoning") {
      ok(item.encrypted_content === `encrypted_${step.id}`, `The encrypted content of '${item.id}' is invalid`);
    }
    if (item.id.startsWith("rs_")) {
      const next = input[index + 1];
      const isFollowed = next && entriesOf(next).some(({ type }) => type === "assistant" || type === "call");
      ok(isFollowed, `Item '${item.id}' of type 'reasoning' was provided without its required following item`);
    } else if (step.answer.reasoning !== undefined) {
      const hasReasoning = input[index - 1]?.id === `rs_${step.id}`;
      ok(hasReasoning, `Item '${item.id}' of type 'message' was provided without its required 'reasoning' item`);
    }
  }
}

/** An output item as it starts, the events that fill it, and the fields that it ends with. */
interface Output {
  item: { id: string; [field: string]: unknown };
  events: [type: string, data: object][];
  done: object;
}

function stream(step: Step<Body>): Events {
  const response = { id: `resp_${step.id}`, created_at: 1, model: step.body.model };
  const tokens = { input_tokens: usage.input, output_tokens: usage.output };
  const content = [
    namedEvent("response.created", { response }),
    ...outputsOf(step).flatMap(({ item, events, done }, output_index) => [
      namedEvent("response.output_item.added", { output_index, item }),
      ...events.map(([type, data]) => namedEvent(`response.${type}`, { output_index, item_id: item.id, ...data })),
      namedEvent("response.output_item.done", { output_index, item: { ...item, ...done, status: "completed" } }),
    ]),
  ];
  const cut = step.answer.finish === "length" && { incomplete_details: { reason: "max_output_tokens" } };
  const type = cut ? "response.incomplete" : "response.completed";
  return { content, ending: [namedEvent(type, { response: { ...response, ...cut, usage: tokens } })] };
}

/** Unless it is told not to be, this API is strict: the model must then fill in every optional field. */
function argumentsOf(call: Call, { tools = [] }: Body): string {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool || tool.strict === false || typeof call.input === "string") return inputText(call);
  const blanks = Object.keys(tool.parameters.properties ?? {}).map((field) => [field, ""]);
  return JSON.stringify({ ...Object.fromEntries(blanks), ...call.input });
}

function outputsOf({ id, body, answer: { reasoning, text, calls = [] } }: Step<Body>): Output[] {
  const deltas = (type: string, whole: string, data = {}): Output["events"] =>
    chunks(whole).map((delta) => [`${type}.delta`, { delta, ...data }]);
  const outputs: Output[] = [];

  if (reasoning !== undefined) {
    const summary = { summary_index: 0 };
    outputs.push({
      item: { type: "reasoning", id: `rs_${id}` },
      events: [
        ["reasoning_summary_part.added", summary],
        ...deltas("reasoning_summary_text", reasoning, summary),
        ["reasoning_summary_part.done", summary],
      ],
      done: body.include?.includes("reasoning.encrypted_content") ? { encrypted_content: `encrypted_${id}` } : {},
    });
  }
  if (text !== undefined) {
    outputs.push({
      item: { type: "message", id: `msg_${id}`, role: "assistant" },
      events: deltas("output_text", text),
      done: { content: [{ type: "output_text", text }] },
    });
  }
  for (const [index, call] of calls.entries()) {
    const [call_id, input] = [idOf(call, `call_${id}${index}`), argumentsOf(call, body)];
    outputs.push({
      item: { type: "function_call", id: `fc_${id}${index}`, call_id, name: call.name, arguments: "" },
      events: deltas("function_call_arguments", input),
      done: { arguments: input },
    });
  }
  return outputs;
}
