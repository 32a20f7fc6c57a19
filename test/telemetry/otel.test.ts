import { context, SpanStatusCode } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { openTelemetry } from "sidecall/otel";
import { createSidecall, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { backendTool, cartRead, startApp } from "../session/app.js";
import { call, finish, manualModel, text } from "../session/models.js";

context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

function startSdk(options = {}) {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const reader = new Reader();
  const spans = () => exporter.getFinishedSpans();
  const pathOf = (span) => {
    const parent = spans().find((each) => each.spanContext().spanId === span.parentSpanContext?.spanId);
    return parent ? `${pathOf(parent)} > ${span.name}` : span.name;
  };
  return {
    telemetry: openTelemetry({ tracerProvider, meterProvider: new MeterProvider({ readers: [reader] }), ...options }),
    tracer: tracerProvider.getTracer("app"),
    spans,
    span: (name) => spans().find((each) => each.name === name),
    paths: () => spans().map(pathOf).sort(),
    everything: () =>
      JSON.stringify(spans().map(({ name, attributes, status, events }) => [name, attributes, status, events])),
    async points(name) {
      const { scopeMetrics } = (await reader.collect()).resourceMetrics;
      return scopeMetrics[0]?.metrics.find(({ descriptor }) => descriptor.name === name)?.dataPoints ?? [];
    },
  };
}

const using = (input, output, reason) => ({
  ...finish(reason),
  usage: { inputTokens: { total: input }, outputTokens: { total: output } },
});

test("cached tokens, read and written, are on the spans and in the run's usage", async () => {
  const sdk = startSdk();
  const model = manualModel();
  const app = await startApp({ model }, { telemetry: sdk.telemetry });
  const answered = app.ask("go");
  const usage = { inputTokens: { total: 100, cacheRead: 70, cacheWrite: 20 }, outputTokens: { total: 5 } };
  (await model.next()).end({ type: "response-metadata", modelId: "manual-1" }, text("Hi"), { ...finish(), usage });
  const { run } = await app.session((await answered).sessionId);
  expect(run.usage).toMatchObject([{ inputTokens: 100, cachedInputTokens: 70, cacheWriteInputTokens: 20 }]);
  const cached = { "gen_ai.usage.cache_read.input_tokens": 70, "gen_ai.usage.cache_write.input_tokens": 20 };
  expect(sdk.span("chat manual").attributes).toMatchObject({ ...cached, "gen_ai.response.model": "manual-1" });
  expect(sdk.span("invoke_agent test").attributes).toMatchObject(cached);
});

test("a run is one trace under the caller's span, through a page tool, with a backend tool's own spans inside", async () => {
  const sdk = startSdk();
  const model = { ...manualModel(), provider: "openai.responses", modelId: "m" };
  const search = implement(backendTool("search", { approval: false }), async () => {
    await new Promise(setImmediate);
    sdk.tracer.startSpan("query").end();
    return "SECRET";
  });
  const app = await startApp({ model, tools: [cartRead, search] }, { telemetry: sdk.telemetry });
  const { sessionId } = await sdk.tracer.startActiveSpan("request", (span) =>
    app.sidecall
      .as({ userId: "ann" })
      .sendMessage({ text: "SECRET" })
      .finally(() => span.end()),
  );
  (await model.next()).end(
    call("search", '{"q":"SECRET"}', "a"),
    call("cart_read", "{}", "b"),
    using(100, 10, "tool-calls"),
  );
  const page = app.overlay({ sessionId });
  page.tools.register(cartRead, () => "SECRET");
  const idle = page.whenIdle();
  const second = await model.next();
  await expect.poll(async () => (await sdk.points("sidecall.streams.open"))[0]?.value).toBe(1);
  second.end(text("SECRET"), text(" more"), using(200, 20));
  await idle;

  const run = "request > invoke_agent test";
  expect(sdk.paths()).toEqual([
    "request",
    run,
    `${run} > chat m`,
    `${run} > chat m`,
    `${run} > execute_tool cart.read`,
    `${run} > execute_tool search`,
    `${run} > execute_tool search > query`,
  ]);
  expect(sdk.span("invoke_agent test").attributes).toMatchObject({
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.conversation.id": sessionId,
    "gen_ai.usage.input_tokens": 300,
    "sidecall.run.state": "completed",
  });
  expect(sdk.span("chat m").attributes).toMatchObject({
    "gen_ai.provider.name": "openai",
    "gen_ai.usage.output_tokens": 10,
    "gen_ai.response.finish_reasons": ["tool-calls"],
  });
  expect(sdk.everything()).not.toMatch(/SECRET|\bann\b/);

  const tokens = await sdk.points("gen_ai.client.token.usage");
  expect(tokens.map(({ attributes, value }) => [attributes["gen_ai.token.type"], value.sum])).toEqual([
    ["input", 300],
    ["output", 30],
  ]);
  expect((await sdk.points("gen_ai.client.operation.time_to_first_chunk"))[0].value.count).toBe(2);
  expect(await sdk.points("gen_ai.execute_tool.duration")).toHaveLength(2);
  page.dispose();
  await expect.poll(async () => (await sdk.points("sidecall.streams.open"))[0].value).toBe(0);
});

test("failures are marked by their kind, and never by their words", async () => {
  const sdk = startSdk();
  const broken = implement(backendTool("broken", { approval: false }), () => Promise.reject(new Error("SECRET")));
  const model = scriptedModel(({ step }) =>
    step
      ? Promise.reject(Object.assign(new Error("SECRET"), { statusCode: 401 }))
      : [{ call: broken }, { call: "SECRET" }],
  );
  const app = await startApp({ model, tools: [broken] }, { telemetry: sdk.telemetry });
  await app.ask("go");
  const failed = sdk.spans().filter(({ status }) => status.code === SpanStatusCode.ERROR);
  expect(failed.map(({ name, attributes }) => `${name}: ${attributes["error.type"]}`).sort()).toEqual([
    "chat scripted: 401",
    "execute_tool _OTHER: failed",
    "execute_tool broken: failed",
    "invoke_agent test: run_failed",
  ]);
  expect(app.logged.join()).toContain(sdk.span("invoke_agent test").attributes["sidecall.error.id"]);
  expect(sdk.everything()).not.toContain("SECRET");
});

test("content is recorded on request, but never a sensitive tool's", async () => {
  const sdk = startSdk({ recordContent: true });
  const tools = [
    implement(backendTool("open", { approval: false }), () => "found"),
    implement(backendTool("vault", { effect: "sensitive" }), () => "SECRET"),
  ];
  const calls = [
    { call: "open", input: { q: 1 } },
    { call: "vault", input: { pin: "SECRET" } },
  ];
  const app = await startApp({ model: scriptedModel([calls, "Done."]), tools }, { telemetry: sdk.telemetry });
  const { sessionId, turn } = await app.ask("Hello");
  await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
  expect(sdk.span("execute_tool open").attributes).toMatchObject({
    "gen_ai.tool.call.arguments": '{"q":1}',
    "gen_ai.tool.call.result": '"found"',
  });
  expect(sdk.span("invoke_agent test").attributes).toMatchObject({
    "gen_ai.input.messages": '[{"role":"user","parts":[{"type":"text","content":"Hello"}]}]',
    "gen_ai.output.messages": expect.stringContaining("Done."),
  });
  expect(sdk.span("execute_tool vault").attributes["sidecall.tool.approved"]).toBe(true);
  expect(sdk.everything()).not.toContain("SECRET");
});

test("no span is left open by a run that is superseded, stopped, deleted, forgotten or handed over", async () => {
  const sdk = startSdk();
  const app = await startApp(
    { model: scriptedModel([{ call: cartRead }, "Ok."]), tools: [cartRead] },
    { telemetry: sdk.telemetry },
  );
  const states = () => sdk.spans().flatMap(({ attributes }) => attributes["sidecall.run.state"] ?? []);
  const { sessionId } = await app.ask("one");
  await app.ask("two", { sessionId });
  await app.rpc.stopRun({ sessionId });
  await app.rpc.deleteSession({ sessionId: (await app.ask("three")).sessionId });
  expect(states()).toEqual(["waiting", "stopped", "waiting"]);

  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  await app.ask("forgotten");
  timers.mock.calls.find(([, ms]) => ms === 300_000)[0]();
  await app.skip(61_000);
  expect(states()).toHaveLength(4);

  const waiting = await app.ask("handed over");
  await app.restart();
  const { callId } = waiting.turn.pendingCalls[0];
  await app.rpc.submitToolResult({
    sessionId: waiting.sessionId,
    callId,
    outcome: { case: "text", value: "" },
    wait: true,
  });
  await app.sidecall.close();
  expect(states().slice(4)).toEqual(["waiting", "completed"]);
});

test("`telemetry` must come from openTelemetry", () => {
  const options = { agents: { a: { model: scriptedModel([]) } }, authenticate: () => null, database: ":memory:" };
  expect(() => createSidecall({ ...options, telemetry: true })).toThrow("`telemetry` must be openTelemetry()");
});
