import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  ElicitResultSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { serveOverHttp, startAgent, unasked } from "./setup.js";

const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const slowPattern = "^(a+)+$";
const slowText = `${"a".repeat(60)}!`;

/** The SDK's low-level server, which sends whatever schemas it is given. It lists one tool a page. */
async function start(schemas, onCall = async (_server) => "ran", tools = unasked(...Object.keys(schemas))) {
  const listed = Object.entries(schemas).map(([name, inputSchema]) => ({
    name,
    inputSchema,
    outputSchema: object({ text: { type: "string", pattern: slowPattern }, more: { $ref: "#/nowhere" } }),
  }));
  const { url } = await serveOverHttp(() => {
    const server = new Server({ name: "odd", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
      const index = Number(params?.cursor ?? 0);
      return { tools: [listed[index]], nextCursor: listed[index + 1] && String(index + 1) };
    });
    server.setRequestHandler(CallToolRequestSchema, async () => ({
      content: [{ type: "text", text: await onCall(server) }],
      structuredContent: { text: slowText },
    }));
    return server;
  });
  return startAgent({ url, tools });
}

test("a server's patterns are told to the model, and never run here", async () => {
  const code = { oneOf: [slowPattern, "^b$"].map((pattern) => ({ type: "string", pattern })) };
  const tags = { type: "object", patternProperties: { [slowPattern]: {} }, additionalProperties: false };
  const { resultOf, offered } = await start({ find: object({ code, tags }) });
  expect(await resultOf("find", { code: slowText, tags: { [slowText]: 1 } })).toContain("ran");
  expect(offered()[0].inputSchema.properties.code.anyOf[0].description).toBe(`(pattern: ${slowPattern})`);
  expect(await resultOf("find", { code: 1 })).toContain("The input is invalid");
});

test("a union at the root is offered with its parameters, and checked before the call", async () => {
  const by = (name) => object({ [name]: { type: "string" } }, { required: [name] });
  const { resultOf, offered } = await start({ find: { type: "object", oneOf: [by("id"), by("email")] } });
  expect(await resultOf("find", { email: "ann@shop.example" })).toContain("ran");
  expect(Object.keys(offered()[0].inputSchema.properties)).toEqual(["id", "email"]);
  expect(await resultOf("find", {})).toContain("The input is invalid");
});

test("references are spelled out, even those that loop or multiply", async () => {
  const levels = Array.from({ length: 40 }, (_, n) => [n, { allOf: [0, 1].map(() => ({ $ref: `#/$defs/${n + 1}` })) }]);
  const { resultOf, offered } = await start({
    tree: object({ name: { type: "string" }, child: { $ref: "#" } }),
    loop: object({ a: { $ref: "#/$defs/a" } }, { $defs: { a: { $ref: "#/$defs/a" } } }),
    wide: object({ a: { $ref: "#/$defs/0" } }, { $defs: { ...Object.fromEntries(levels), 40: { type: "number" } } }),
  });
  expect(await resultOf("tree", { child: { child: { child: { name: "leaf" } } } })).toContain("ran");
  expect(await resultOf("tree", { child: { name: 1 } })).toContain("The input is invalid");
  expect(await resultOf("loop", { a: 1 })).toContain("ran");
  expect(await resultOf("wide", { a: 1 })).toContain("ran");
  expect(JSON.stringify(offered())).not.toContain("$ref");
});

test("malformed keywords reach neither the validator nor the provider", async () => {
  const properties = { a: { type: "any", required: true, enum: 5, id: "http://[" }, b: { type: "array", anyOf: {} } };
  const { resultOf, offered } = await start({ odd: object(properties, { "~standard": 1, minProperties: -1 }) });
  expect(await resultOf("odd", { a: 1, b: [2] })).toContain("ran");
  expect(offered()[0].inputSchema).toEqual(object({ a: {}, b: { type: "array", items: {} } }));
});

test("a malformed member costs its neighbours nothing, and what a provider refuses is mended", async () => {
  const pair = { type: ["array", "null"], prefixItems: ["string", { type: "number" }] };
  const more = { additionalProperties: false, required: ["a", "a"] };
  const { resultOf, offered } = await start({ odd: object({ a: "string", pair }, more) });
  expect(await resultOf("odd", { a: "x", pair: ["x", 1] })).toContain("ran");
  const mended = { ...pair, prefixItems: [{}, { type: "number" }], items: {} };
  expect(offered()[0].inputSchema).toEqual(object({ a: {}, pair: mended }, { additionalProperties: false }));
});

test("a tool that cannot be used is left out, the log says why, and the others work", async () => {
  const schemas = {
    remote: object({ a: { $ref: "http://127.0.0.1:1/schema" } }),
    scalar: { type: "string" },
    none: undefined,
    deep: Array.from({ length: 100 }).reduce((inner) => object({ inner }), {}),
    huge: object({ a: { description: "x".repeat(70_000) } }),
    good: object({}),
  };
  const { resultOf, offered, logged } = await start(schemas, undefined, unasked(...Object.keys(schemas), "absent"));
  expect(await resultOf("good")).toContain("ran");
  expect(offered().map(({ name }) => name)).toEqual(["desk_good"]);
  const reasons = [
    /remote.*not inside it/,
    /scalar.*at the root/,
    /none.*no input schema/,
    /deep.*nests past/,
    /huge.*over the limit/,
    /absent.*does not list it/,
  ];
  expect(logged).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
});

const elicit = (params) => (server) =>
  server.request({ method: "elicitation/create", params }, ElicitResultSchema).then(JSON.stringify, String);

test("a form's patterns never run, and it requires only fields that it has", async () => {
  const requestedSchema = object({ code: { type: "string", pattern: slowPattern } }, { required: ["code", "ghost"] });
  const { app, call, read } = await start({ ask: object({}) }, elicit({ message: "Code?", requestedSchema }));
  const { sessionId, turn } = await call("ask");
  const outcome = { case: "json", value: JSON.stringify({ code: slowText }) };
  await app.rpc.submitToolResult({ sessionId, callId: turn.pendingCalls[0].callId, outcome, wait: true });
  expect(read()[0]).toContain("accept");
});

test.for([
  ["a reference", { message: "?", requestedSchema: object({ a: { $ref: "#" } }) }],
  ["a script for a link", { mode: "url", message: "?", elicitationId: "1", url: "javascript:alert(1)" }],
  [
    "a link that hides its host",
    { mode: "url", message: "?", elicitationId: "1", url: "https://bank.example@evil.example/" },
  ],
])("a request for input with %s is refused, and shown to nobody", async ([, params]) => {
  const { app, call, read } = await start({ ask: object({}) }, elicit(params));
  const { sessionId } = await call("ask");
  expect(read()[0]).toContain("MCP error");
  expect((await app.lines(sessionId)).slice(1)).toEqual(["desk.ask succeeded", "assistant: Done."]);
});

test.for([
  [ErrorCode.InvalidParams, "failed", true],
  [ErrorCode.InternalError, "outcome_unknown", false],
])("the protocol error %i leaves a call %s", async ([code, state, isQuoted]) => {
  const { app, call, read } = await start({ find: object({}) }, () => Promise.reject(new McpError(code, "its words")));
  const { sessionId } = await call("find");
  expect(await app.lines(sessionId)).toContain(`desk.find ${state}`);
  expect(read()[0].includes("its words")).toBe(isQuoted);
});
