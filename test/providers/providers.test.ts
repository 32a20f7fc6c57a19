import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3ReasoningPart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
  LanguageModelV3Usage,
} from "@ai-sdk/provider";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  anthropic,
  bedrock,
  gemini,
  mistral,
  openaiResponses,
  type Provider,
  providers,
  type Reply,
  spec,
  startProvider,
  usage,
} from "./index.js";

type Message = LanguageModelV3Message;
type Options = Partial<LanguageModelV3CallOptions>;
type TextPart = LanguageModelV3TextPart | LanguageModelV3ReasoningPart;
type Part = TextPart | LanguageModelV3ToolCallPart;

const tool = (name: string, inputSchema: object = { type: "object" }): LanguageModelV3FunctionTool => ({
  type: "function",
  name,
  inputSchema,
});
const user = (text: string): Message => ({ role: "user", content: [{ type: "text", text }] });
const assistant = (...content: Part[]): Message => ({ role: "assistant", content });
const call = (toolCallId: string): Part => ({ type: "tool-call", toolCallId, toolName: "cart", input: {} });
const results = (...parts: Part[]): Message => ({
  role: "tool",
  content: parts
    .filter((part) => part.type === "tool-call")
    .map(({ toolCallId, toolName }) => ({
      type: "tool-result",
      toolCallId,
      toolName,
      output: { type: "json", value: { ok: true } },
    })),
});
const refusal = (message: RegExp) => ({ statusCode: 400, message: expect.stringMatching(message) });

const tools = [tool("cart"), tool("search", { type: "object", properties: { query: { type: "string" } } })];
const callId = "abcdef123";
const question = user("Find boots");
const calls = [
  { name: "search", input: { query: "boots" } },
  { name: "cart", input: {} },
];
const replies = [{ reasoning: "I should search.", text: "Looking 👢", calls }, { text: "Found them." }];

async function start(provider: Provider, script: Reply[] = replies) {
  const server = await startProvider(provider, script);
  onTestFinished(server.close);
  return server;
}

/** Runs one step, and returns its output as prompt parts that carry their metadata. */
async function step(model: LanguageModelV3, prompt: Message[], options: Options = {}) {
  const { stream } = await model.doStream({ prompt, tools, ...options });
  const blocks = new Map<string, TextPart>();
  const toolCalls: Part[] = [];
  let finish: { reason: string; usage: LanguageModelV3Usage } | undefined;

  for await (const part of stream) {
    if (part.type === "error") throw part.error;
    if (part.type === "finish") finish = { reason: part.finishReason.unified, usage: part.usage };
    if (part.type === "tool-call") {
      const { type, toolCallId, toolName, input, providerMetadata } = part;
      toolCalls.push({
        type,
        toolCallId,
        toolName,
        input: JSON.parse(input || "{}"),
        providerOptions: providerMetadata,
      });
    }
    const [type] = part.type.split("-");
    if ((type === "text" || type === "reasoning") && "id" in part) {
      const block: TextPart = blocks.get(type + part.id) ?? { type, text: "" };
      if ("delta" in part) block.text += part.delta;
      if ("providerMetadata" in part && part.providerMetadata) block.providerOptions = part.providerMetadata;
      blocks.set(type + part.id, block);
    }
  }
  return { parts: [...blocks.values(), ...toolCalls], finish };
}

/** Runs the step that calls tools, and returns a way to send it back with its results. */
async function startAfterCalls(provider: Provider, options?: Options) {
  const { model } = await start(provider);
  const { parts } = await step(model, [question], options);
  const resume = (sent: Part[], changed = options) =>
    step(model, [question, assistant(...sent), results(...sent)], changed);
  return { model, parts, resume };
}

describe.each(providers)(`$name, spec ${spec}`, (provider) => {
  test("is a package for that spec", () => {
    expect(provider.createModel("http://127.0.0.1", "key").specificationVersion).toBe(spec);
  });

  test("streams calls, takes their results and goes on to another turn", async () => {
    const { model, requests } = await start(provider, [...replies, { text: "Welcome." }]);
    const prompt: Message[] = [{ role: "system", content: "Be brief." }, question];

    const first = await step(model, prompt);
    expect(first.parts).toMatchObject([
      ...(provider.streamsReasoning ? [{ type: "reasoning", text: "I should search." }] : []),
      { type: "text", text: "Looking 👢" },
      ...calls.map(({ name, input }) => ({ toolName: name, input })),
    ]);
    expect(first.finish).toMatchObject({
      reason: "tool-calls",
      usage: { inputTokens: { total: usage.input }, outputTokens: { total: usage.output } },
    });

    prompt.push(assistant(...first.parts), results(...first.parts));
    const second = await step(model, prompt);
    expect(second).toMatchObject({ parts: [{ text: "Found them." }], finish: { reason: "stop" } });

    await step(model, [...prompt, assistant(...second.parts), user("Thanks")]);
    expect(requests[2]).toMatchObject({
      system: "Be brief.",
      tools: ["cart", "search"],
      results: calls.map(({ name }) => ({ name, output: '{"ok":true}' })),
      userTexts: ["Find boots", "Thanks"],
      refusal: undefined,
    });
  });

  test("sends a scripted failure in a form that the package understands", async () => {
    const { model } = await start(provider, [{ status: 429, message: "Slow down", headers: { "retry-after": "2" } }]);
    await expect(step(model, [question])).rejects.toMatchObject({
      statusCode: 429,
      message: "Slow down",
      isRetryable: true,
      responseHeaders: { "retry-after": "2" },
    });
  });

  test("refuses a wrong key, and keeps the reply for the next request", async () => {
    const { model, url, requests } = await start(provider, [{ text: "Hello" }]);
    await expect(step(provider.createModel(url, "wrong"), [question])).rejects.toMatchObject({
      statusCode: provider === gemini ? 400 : 401,
    });
    expect((await step(model, [question])).parts).toMatchObject([{ text: "Hello" }]);
    expect(requests.map((request) => request.refusal)).toEqual(["API key not valid", undefined]);
  });

  const exchange = (id: string) => [assistant(call(id)), results(call(id))];
  test.each<[string, Message[], RegExp, Options?]>([
    ["a call without a result", [assistant(call(callId))], /No result/],
    [
      "a message between a call and its result",
      [assistant(call(callId)), user("Hi"), results(call(callId))],
      /No result/,
    ],
    ["a result without a call", [results(call(callId))], /No call/],
    ["a repeated call id", [...exchange(callId), ...exchange(callId)], /Duplicate call id/],
    ["an empty call id", exchange(""), /Invalid call id/],
    ["a lone surrogate", [user("\ud83d")], /surrogate/],
    ["an illegal tool name", [], /Invalid tool name/, { tools: [tool("add to cart")] }],
    ["a schema that is not an object", [], /plain object/, { tools: [tool("cart", { type: "string" })] }],
  ])("refuses %s", async (_, history, message, options) => {
    const { model } = await start(provider);
    await expect(step(model, [question, ...history], options)).rejects.toMatchObject(refusal(message));
  });
});

describe.each([openaiResponses, anthropic, gemini])(`$name signatures, spec ${spec}`, (provider) => {
  test("refuses a step that lost its metadata", async () => {
    const { parts, resume } = await startAfterCalls(provider);
    const stripped = parts.map(({ providerOptions, ...part }) => part);
    await expect(resume(stripped)).rejects.toMatchObject(refusal(/did not come back/));
  });

  test("refuses a step whose metadata changed", async () => {
    const { parts, resume } = await startAfterCalls(provider);
    const changed = JSON.parse(JSON.stringify(parts).replace(/"(sig|rs)_/g, "$&0"));
    await expect(resume(changed)).rejects.toMatchObject(refusal(/not found|Invalid `signature`|Corrupted/));
  });
});

test.each([anthropic, bedrock, gemini])("$name refuses empty text", async (provider) => {
  const { model } = await start(provider);
  await expect(step(model, [user("")])).rejects.toMatchObject(refusal(/non-whitespace|empty text/));
});

test("mistral refuses a long call id, and a user's message straight after a result", async () => {
  const { model } = await start(mistral);
  const exchange = (id: string) => [question, assistant(call(id)), results(call(id))];
  await expect(step(model, exchange("call_abcdef123"))).rejects.toMatchObject(refusal(/Invalid call id/));
  await expect(step(model, [...exchange(callId), user("Hi")])).rejects.toMatchObject(refusal(/after role 'tool'/));
});

test("bedrock refuses a history of calls with no tools, and a schema with references", async () => {
  const { model, parts, resume } = await startAfterCalls(bedrock);
  await expect(resume(parts, { tools: [] })).rejects.toMatchObject(refusal(/toolConfig/));
  const recursive = tool("cart", { type: "object", properties: { inner: { $ref: "#" } } });
  await expect(step(model, [question], { tools: [recursive] })).rejects.toMatchObject(refusal(/\$ref/));
});

test("openai-responses fills in optional fields when it is strict", async () => {
  const { model } = await start(openaiResponses, [{ calls: [{ name: "search", input: {} }] }]);
  const { parts } = await step(model, [question], { tools: tools.map((each) => ({ ...each, strict: true })) });
  expect(parts).toMatchObject([{ input: { query: "" } }]);
});

test("openai-responses refuses reasoning without the item that followed it", async () => {
  const { model, parts } = await startAfterCalls(openaiResponses);
  const prompt = [question, assistant(...parts.slice(0, 1)), user("Go on")];
  await expect(step(model, prompt)).rejects.toMatchObject(refusal(/required following item/));
});

test("openai-responses takes encrypted reasoning back when it stores nothing", async () => {
  const { parts, resume } = await startAfterCalls(openaiResponses, { providerOptions: { openai: { store: false } } });
  expect((await resume(parts)).parts).toMatchObject([{ text: "Found them." }]);
});

test("anthropic refuses thinking after the tools changed, unless asked to drop it", async () => {
  const { parts, resume } = await startAfterCalls(anthropic);
  const fewerTools = { tools: tools.slice(1) };
  await expect(resume(parts, fewerTools)).rejects.toMatchObject(refusal(/bound to a different conversation/));

  const providerOptions = { anthropic: { thinking: { blockBinding: { prefixMismatchBehavior: "drop_block" } } } };
  expect((await resume(parts, { ...fewerTools, providerOptions })).parts).toMatchObject([{ text: "Found them." }]);
});
