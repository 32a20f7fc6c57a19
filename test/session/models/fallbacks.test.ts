// A provider that is down or refuses: what the user is told, how long is waited, and who answers.

import { createSidecall } from "sidecall/server";
import { expect, test } from "vitest";
import { dataEvent } from "../../providers/events.js";
import { anthropic, gemini, openaiCompatible, openaiResponses, openrouter } from "../../providers/index.js";
import { createGateway, createOpenAICompatible } from "../../providers/packages.js";
import { listen, startApp } from "../app.js";
import { recordingModel } from "../models.js";
import { payCall, skipPauses, startPaying, startRemote, startWithProvider } from "../remote-model.js";

const done = { text: "Done." };
const overloaded = { status: 529, message: "Overloaded" };
const noQuota = { message: "You exceeded your current quota.", type: "insufficient_quota", code: "insufficient_quota" };
const flagged = { status: 403, message: 'x requires moderation on OpenRouter. Your input was flagged for "violence".' };

test.each([
  ["a 402", openrouter, { status: 402, message: "This request requires more credits" }, /out of credit/],
  ["a 402 in a stream", openrouter, { events: [dataEvent({ error: { code: 402, message: "No" } })] }, /out of credit/],
  ["OpenAI's 429", openaiResponses, { status: 429, message: "", body: { error: noQuota } }, /out of credit/],
  ["Anthropic's 400", anthropic, { status: 400, message: "Your credit balance is too low" }, /out of credit/],
  ["a 403 from moderation", openrouter, flagged, /content/],
  ["any other 403", openrouter, { status: 403, message: "Forbidden" }, /API key/],
])("%s is named for what it is, and is not waited out", async (_, provider, reply, advice) => {
  const { app } = await startWithProvider(provider, [reply, reply, reply]);
  const pauses = skipPauses(app);
  expect((await app.ask("go")).turn.errorMessage).toMatch(advice);
  expect(pauses).toEqual([]);
});

test("the delay that Gemini asks for in its body is waited out", async () => {
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "7s" }];
  const error = { code: 429, message: "You exceeded your current quota.", status: "RESOURCE_EXHAUSTED", details };
  const { app } = await startWithProvider(gemini, [{ status: 429, message: "", body: { error } }, done]);
  const pauses = skipPauses(app);
  expect([(await app.ask("go")).turn.text, pauses]).toEqual(["Done.", [7_000]]);
});

test("the delay that Vercel's gateway asks for is waited out", async () => {
  const limited = { error: { message: "Slow down", type: "rate_limit_exceeded" } };
  const parts = [
    { type: "text-delta", id: "0", delta: "Done." },
    { type: "finish", finishReason: { unified: "stop", raw: "stop" } },
  ];
  let requests = 0;
  const { url } = await listen((request, response) => {
    request.resume();
    if (requests++ === 0) response.writeHead(429, { "retry-after": "7" }).end(JSON.stringify(limited));
    else response.end(parts.map(dataEvent).join(""));
  });
  const app = await startApp({ model: createGateway({ baseURL: url, apiKey: "key" })("openai/gpt-5") });
  const pauses = skipPauses(app);
  expect([(await app.ask("go")).turn.text, pauses]).toEqual(["Done.", [7_000]]);
});

async function startPair(first, second, options = {}) {
  const [primary, fallback] = [await startRemote(anthropic, first), await startRemote(gemini, second)];
  const app = await startApp({ model: [primary.model, fallback.model] }, options);
  return { app, primary, fallback, pauses: skipPauses(app) };
}

test.each([
  ["is overloaded", overloaded],
  ["is out of credit", { status: 402, message: "Pay up" }],
  ["refuses the key", { status: 401, message: "No" }],
  ["is gone", { status: 404, message: "No such model" }],
  ["asks for an hour's wait", { status: 429, message: "Slow down", headers: { "retry-after": "3600" } }],
  ["breaks off", { text: "Lost", fault: "cut" }],
])("when a model %s, the next takes that step at once, and the log says so", async (_, reply) => {
  const { app, pauses } = await startPair([reply, { text: "Back." }], [done]);
  const { sessionId } = await app.ask("one");
  await app.ask("two", { sessionId });
  expect(await app.lines(sessionId)).toEqual(["user: one", "assistant: Done.", "user: two", "assistant: Back."]);
  expect(pauses).toEqual([]);
  expect(app.logged).toEqual([expect.stringContaining("failed, so gemini-3-flash-preview takes the step")]);
});

test("a long delay is not waited out, and the user is told how long it is", async () => {
  const limited = { status: 429, message: "Slow down", headers: { "retry-after": "600" } };
  const { app } = await startWithProvider(anthropic, [limited]);
  expect((await app.ask("go")).turn.errorMessage).toMatch(/Try again in 10 minutes\.$/);
});

test("a model that hung is tried last for five minutes, though the next has the same name", async () => {
  let hangs = 0;
  const hanging = () => ({ ...recordingModel([]), doStream: () => new Promise(() => hangs++) });
  const app = await startApp({ model: () => [hanging(), recordingModel(["Done."])], modelTimeoutMs: 300 });
  for (const text of ["one", "two"]) expect((await app.ask(text)).turn.text).toBe("Done.");
  expect(hangs).toBe(1);
  app.clock.now = () => Date.now() + 5 * 60_000;
  await app.ask("three");
  expect(hangs).toBe(2);
});

test("a request that is refused goes to no other model", async () => {
  const { app, fallback } = await startPair([{ status: 400, message: "temperature: out of range" }, flagged], [done]);
  for (const said of ["one", "two"]) expect((await app.ask(said)).turn.errorMessage).toMatch(/refused/);
  expect(fallback.requests).toEqual([]);
});

test("when all are down, each that may recover is tried three times", async () => {
  const { app, primary, fallback } = await startPair(Array(4).fill(overloaded), [{ status: 402, message: "Pay up" }]);
  app.clock.now = (
    (time) => () =>
      time
  )(Date.now());
  expect((await app.ask("go")).turn.errorMessage).toMatch(/failed to answer/);
  expect([primary.requests.length, fallback.requests.length]).toEqual([3, 1]);
});

test("usage and signatures belong to the model that answered", async () => {
  const paying = { reasoning: "Hm", calls: [payCall()] };
  const fallback = await startRemote(gemini, [paying, done]);
  const primary = await startRemote(anthropic, [overloaded, overloaded, done]);
  const used = [];
  const onEvent = ({ type, modelId }) => type === "usage" && used.push(modelId);
  const { app, pay } = await startPaying(anthropic, [], { model: [primary.model, fallback.model] });
  await app.restart({ onEvent });
  await app.ask("more", { sessionId: (await app.ask("go")).sessionId });
  expect(pay).toHaveBeenCalledOnce();
  await expect.poll(() => used).toEqual(["gemini-3-flash-preview", "gemini-3-flash-preview", "claude-sonnet-5-5"]);
  // Gemini's stand-in refuses a step whose signature does not come back.
  expect([fallback.refusals(), primary.refusals()]).toEqual([[], []]);
  expect(JSON.stringify(primary.requests.at(-1).body)).not.toMatch(/sig_|Hm/);
});

test("of two models behind one provider, neither gets the other's reasoning", async () => {
  const replies = [overloaded, { reasoning: "Small thoughts", text: "One." }, done];
  const remote = await startRemote(openaiCompatible, replies);
  const provider = createOpenAICompatible({ name: "gateway", baseURL: remote.url, apiKey: "test-key" });
  const app = await startApp({ model: [provider("large"), provider("small")] });
  await app.ask("more", { sessionId: (await app.ask("go")).sessionId });
  expect(remote.requests.map(({ body }) => body.model)).toEqual(["large", "small", "large"]);
  expect(JSON.stringify(remote.requests[2].body)).not.toContain("Small thoughts");
});

test("a summary is written by the fallback when the first model is out of credit", async () => {
  const primary = await startRemote(anthropic, Array(9).fill({ status: 402, message: "Pay up" }));
  const fallback = recordingModel(({ prompt }) => (/^Write a summary/.test(prompt[0].content) ? "The gist." : "ok"));
  const app = await startApp({ model: [primary.model, fallback], contextTokens: 1_000 });
  await app.ask("more", { sessionId: (await app.ask("word ".repeat(1_000))).sessionId });
  expect(JSON.stringify(fallback.requests.at(-1).prompt)).toContain("The gist.");
});

test("an empty list of models is refused at start-up", () => {
  const options = { agents: { test: { model: [] } }, authenticate: () => null, database: ":memory:" };
  expect(() => createSidecall(options)).toThrow(/`model` must be a model/);
});
