import { dynamicTool, jsonSchema, tool, zodSchema } from "ai";
import { Need } from "sidecall/protocol";
import { aiTools, createSidecall } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { cartAdd, startApp } from "../app.js";

const readOnly = { effect: "read-only" } as const;

/** The model calls the tool `it` with the JSON that the user sends, and then says its result. */
async function start(it, spec = {}) {
  const inner = scriptedModel(({ step, text, resultOf }) =>
    step === 0 ? { call: "it", input: JSON.parse(text) } : JSON.stringify(resultOf("it")),
  );
  const offered = [];
  const doStream = (options) => {
    offered.push(options.tools[0]);
    return inner.doStream(options as never);
  };
  const app = await startApp({ model: { ...inner, doStream }, tools: [...aiTools({ it }, { it: spec })] });
  const call = (input) => app.ask(JSON.stringify(input));
  return { app, offered, call, result: async (input) => JSON.parse((await call(input)).turn.text) };
}

const city = { type: "object", properties: { city: { type: "string" } }, required: ["city"] } as const;
const described = city as never;

test.for([
  ["Zod 4", z.object({ city: z.string() })],
  ["Zod 3", z3.object({ city: z3.string() })],
  ["zod/mini", mini.object({ city: mini.string() })],
  ["zodSchema()", zodSchema(z3.object({ city: z3.string() }))],
  ["jsonSchema()", jsonSchema(described)],
  ["a promised schema", jsonSchema(async () => described)],
  ["a lazy schema", () => zodSchema(z.object({ city: z.string() }))],
])("a tool with %s is offered with its parameters, and runs only on valid input", async ([, inputSchema]) => {
  const execute = vi.fn(async (input) => `Sun in ${input.city}`);
  const { result, offered } = await start(tool({ description: "Weather.", inputSchema, execute } as never), readOnly);
  expect(await result({ city: "Oslo" })).toEqual({ ok: true, value: "Sun in Oslo" });
  expect(offered[0]).toMatchObject({ name: "it", description: "Weather.", inputSchema: city });
  expect(await result({ city: 3 })).toEqual({ ok: false, value: expect.stringContaining("invalid: city: ") });
  expect(execute).toHaveBeenCalledOnce();
});

test("the validate function of jsonSchema() has its say", async () => {
  const validate = () => ({ success: false as const, error: new Error("Not on the map") });
  const { result } = await start(
    tool({ inputSchema: jsonSchema(described, { validate }), execute: () => 1 }),
    readOnly,
  );
  expect(await result({ city: "Oz" })).toEqual({ ok: false, value: "Failed. The input is invalid: Not on the map" });
});

test("a tool asks first, its card has the defaults, and it runs with the call's id, signal and user", async () => {
  const execute = vi.fn(async (_input, _options) => "Paid");
  const { app, call } = await start(tool({ inputSchema: z.object({ euros: z.number().default(5) }), execute }));
  const { sessionId, turn } = await call({ other: 1 });
  const [{ callId, needs, inputJson }] = turn.pendingCalls;
  expect([needs, inputJson]).toEqual([Need.APPROVAL, '{"euros":5}']);
  expect(execute).not.toHaveBeenCalled();
  await app.rpc.decideApproval({ sessionId, callId, approved: true, wait: true });
  expect(execute.mock.calls).toMatchObject([
    [
      { euros: 5 },
      { toolCallId: callId, abortSignal: expect.any(AbortSignal), experimental_context: { user: { userId: "ann" } } },
    ],
  ]);
});

const overTen = ({ euros }) => euros > 10;

test.for([
  [false, {}, 50, false],
  [true, readOnly, 5, true],
  [overTen, {}, 5, false],
  [overTen, readOnly, 50, true],
  [true, { approval: false }, 50, false],
  [overTen, { effect: "sensitive" }, 5, true],
] as const)("needsApproval %s, with %j and %d euros, asks: %s", async ([needsApproval, spec, euros, asks]) => {
  const inputSchema = z.object({ euros: z.number() });
  const { call } = await start(tool({ inputSchema, needsApproval, execute: () => "Paid" }), spec);
  expect((await call({ euros })).turn.pendingCalls).toHaveLength(asks ? 1 : 0);
});

test("execute and needsApproval get what the schema's transforms give, done once", async () => {
  const inputSchema = z.object({
    day: z.string().transform((day) => new Date(day)),
    cents: z.number().transform((euros) => euros * 100),
    id: z.string().transform(BigInt),
  });
  const seen = [];
  const needsApproval = (input) => seen.push(input) === 0;
  const { call } = await start(tool({ inputSchema, needsApproval, execute: (input) => seen.push(input) }));
  await call({ day: "2027-01-04", cents: 2, id: "9007199254740993" });
  const parsed = { day: new Date("2027-01-04"), cents: 200, id: 9007199254740993n };
  expect(seen).toEqual([parsed, parsed]);
});

test("the last value of a tool that yields is its result, and a dynamic tool gets the given context", async () => {
  async function* execute(_input, { experimental_context }) {
    yield "Working";
    yield experimental_context;
  }
  const it = dynamicTool({ inputSchema: z.object({}), execute: execute as never });
  const { result } = await start(it, { ...readOnly, context: { plan: "pro" } });
  expect(await result({})).toEqual({ ok: true, value: { plan: "pro" } });
});

test.for([
  [{ type: "json", value: { rows: 2 } }, true, { rows: 2 }],
  [{ type: "error-text", value: "Sold out" }, false, "Failed. Sold out"],
  [
    {
      type: "content",
      value: [
        { type: "text", text: "A map" },
        { type: "image-data", data: "AAAA", mediaType: "image/png" },
      ],
    },
    true,
    "A map\n[Left out: image/png]",
  ],
])("the model reads what toModelOutput gives: %j", async ([modelOutput, ok, value]) => {
  const toModelOutput = ({ output }) => output.get("forModel");
  const execute = () => new Map([["forModel", modelOutput]]);
  const { result } = await start(tool({ inputSchema: z.object({}), execute, toModelOutput }), readOnly);
  expect(await result({})).toEqual({ ok, value });
});

test("a tool with no execute is answered by the page, and its result is checked", async () => {
  const it = tool({ inputSchema: z3.object({}), outputSchema: z3.object({ lat: z3.number() }) });
  const { app, call } = await start(it, readOnly);
  const { sessionId, turn } = await call({});
  const submit = (value) =>
    app.rpc.submitToolResult({
      sessionId,
      callId: turn.pendingCalls[0].callId,
      outcome: { case: "json", value },
      wait: true,
    });
  await expect(submit('{"lat":"north"}')).rejects.toThrow("json is invalid: lat");
  expect((await submit('{"lat":59}')).turn.text).toBe('{"ok":true,"value":{"lat":59}}');
});

test("a mistake in passing tools says what to do", async () => {
  const weather = tool({ inputSchema: z.object({}), execute: () => 1 });
  const model = scriptedModel(["Hi"]);
  const serve = (tools) => () =>
    createSidecall({ agents: { a: { model, tools } }, authenticate: () => null, database: ":memory:" });
  expect(serve({ weather })).toThrow("tools: aiTools({ weather })");
  expect(serve([weather])).toThrow("tools: aiTools({ weather })");
  expect(serve([aiTools({ weather })])).toThrow("Spread that list");
  expect(() => aiTools({ weather }, { wether: {} } as never)).toThrow('overrides for "wether"');
  expect(() => aiTools({ cartAdd })).toThrow("put it straight in the agent's `tools`");
  const app = await startApp({ model, tools: () => ({ weather }) });
  await app.ask("Hi");
  expect(app.logged.join()).toContain("tools: aiTools({ weather })");
});
