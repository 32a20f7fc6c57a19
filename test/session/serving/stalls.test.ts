import { gzipSync } from "node:zlib";
import { create, toBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { defineTool } from "sidecall";
import { SessionService } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { backendTool, list, refusal, startApp } from "../app.js";

// Without its bound, each of these would hold the thread for years, or be refused only after it had been decoded.

vi.setConfig({ testTimeout: 60_000 });

const backtracking = /^(a+)+$/;
const nearMiss = `${"a".repeat(80)}!`;
const holding = (v) => ({ type: "object", properties: { v } });
const tooLong = /takes too long to check against its schema/;

/** Gives a function that sends `{ v }` as the payload of an action with this schema. */
async function actingOn(schema) {
  const app = await startApp({ model: scriptedModel(["ok"]), widgets: [{ ...list, actions: { go: schema } }] });
  const widget = { name: "List", propsJson: '{"title":"A"}' };
  const { sessionId } = await app.sidecall.as({ userId: "ann" }).post({ sessionKey: "key", widget });
  const [{ id: widgetId }] = (await app.session(sessionId)).items;
  const act = (v) =>
    refusal(app.rpc.sendAction({ sessionId, widgetId, name: "go", payloadJson: JSON.stringify({ v }), wait: true }));
  return { app, act };
}

test.for([
  ["a pattern", holding({ pattern: backtracking.source }), nearMiss, "aaa"],
  ["a pattern for names", holding({ patternProperties: { [backtracking.source]: {} } }), { [nearMiss]: 1 }, { a: 1 }],
  ["a format", holding({ format: "url" }), `http://${nearMiss}`, "http://shop.example"],
  ["Zod's regex", z.object({ v: z.string().regex(backtracking) }), nearMiss, "aaa"],
  ["a rule in code", z.object({ v: z.string().refine((v) => backtracking.test(v)) }), nearMiss, "aaa"],
])("a value on which %s backtracks is refused, and the schema still works", async ([, schema, bad, good]) => {
  const { act } = await actingOn(schema);
  expect(await act(bad)).toMatch(tooLong);
  expect(await act(good)).toBe("not refused");
});

test("another user is answered while one user's slow checks wait their turns", async () => {
  const { app, act } = await actingOn(holding({ pattern: backtracking.source }));
  const refused = Array.from({ length: 2 }, () => act(nearMiss));
  const answered = app.as("bob").sendMessage({ text: "hi", wait: true });
  expect(await Promise.race([answered.then(() => "bob"), Promise.all(refused).then(() => "ann")])).toBe("bob");
  expect(await Promise.all(refused)).toEqual(Array(2).fill(expect.stringMatching(tooLong)));
});

test("a model's input and a form's answer have the same bound", async () => {
  const input = z.object({ v: z.string().regex(backtracking) });
  const tools = [
    defineTool({ name: "slow", description: "Slow.", input }),
    implement(backendTool("asks", { approval: false }), (_, { ask }) => ask("Which?", input)),
  ];
  const app = await startApp({
    model: scriptedModel([{ call: "slow", input: { v: nearMiss } }, { call: "asks" }]),
    tools,
  });
  const { sessionId, turn } = await app.ask("go");
  expect((await app.session(sessionId)).items[1].content.value.reason).toMatch(tooLong);
  const outcome = { case: "json", value: JSON.stringify({ v: nearMiss }) };
  const answer = app.rpc.submitToolResult({ sessionId, callId: turn.pendingCalls[0].callId, outcome });
  expect(await refusal(answer)).toMatch(tooLong);
});

test("uniqueItems is checked on a long list, and only where the schema asks for it", async () => {
  const { act } = await actingOn(holding({ properties: { ids: { uniqueItems: true } } }));
  const ids = Array.from({ length: 40_000 }, (_, id) => id);
  const rows = ids.slice(0, 200).map((id) => ({ id, tags: [`${id}`] }));
  expect(await act({ ids, scores: Array(200).fill(1) })).toBe("not refused");
  expect(await act({ ids: [...rows, 1, "1", [1], null, "null"] })).toBe("not refused");
  for (const repeating of [
    [...ids, 39_999],
    [...rows, { tags: ["7"], id: 7 }],
    [1, 1],
  ]) {
    expect(await act({ ids: repeating })).toMatch(
      /^InvalidArgument: payload_json is invalid: v.ids: Duplicate items[^;]*$/,
    );
  }
});

test("a value with a hundred thousand faults is refused for the first", async () => {
  const { act } = await actingOn(holding({ items: { type: "string" } }));
  expect(await act(Array(100_000).fill(1))).toMatch(/^InvalidArgument: payload_json is invalid: v.0: [^;]*$/);
});

const { input: sendMessage } = SessionService.method.sendMessage;
const manyTools = { text: "hi", manifest: { tools: Array(30_000).fill({}) } };
const binaryOf = (fields) => toBinary(sendMessage, create(sendMessage, fields));
const unknownFields = Buffer.alloc(100_000, new BinaryWriter().tag(999, WireType.Varint).int32(200).finish());
const tooMany = /over 20000 fields/;

async function send(app, type, body, isGzip) {
  const isGrpc = type.startsWith("grpc");
  const bytes = isGzip ? gzipSync(body) : body;
  const response = await fetch(`${app.url}/sidecall.v1.SessionService/SendMessage`, {
    method: "POST",
    headers: {
      authorization: "ann",
      "content-type": `application/${type}`,
      ...(isGzip && { [isGrpc ? "grpc-encoding" : "content-encoding"]: "gzip" }),
    },
    body: isGrpc ? encodeEnvelope(isGzip ? 1 : 0, Buffer.from(bytes)) : bytes,
  });
  return `${response.status} ${(await response.text()).replaceAll("%20", " ")}`;
}

test.for(["json", "proto", "grpc-web+json", "grpc-web+proto"])(
  "a %s body of many tiny fields is refused before it is decoded, and long text is not",
  async (type) => {
    const app = await startApp({ model: scriptedModel(["hello"]) });
    const encode = type.endsWith("json") ? JSON.stringify : binaryOf;
    for (const isGzip of [false, true]) {
      expect(await send(app, type, encode(manyTools), isGzip)).toMatch(tooMany);
      const text = '{"a",[\\'.repeat(15_000);
      expect(await send(app, type, encode({ text, wait: true }), isGzip)).toMatch(/^200 .*hello/s);
    }
  },
);

test("tiny fields are found when they are unknown, in a group, or behind a false wire type", async () => {
  const app = await startApp({ model: scriptedModel(["hello"]) });
  const after = (number, wireType) => new BinaryWriter().tag(number, wireType);
  expect(await send(app, "proto", unknownFields)).toMatch(tooMany);
  for (const writer of [
    after(999, WireType.StartGroup).raw(unknownFields).tag(999, WireType.EndGroup),
    after(sendMessage.field.wait.number, WireType.LengthDelimited).bytes(unknownFields),
  ]) {
    expect(await send(app, "proto", writer.finish())).toMatch(/^400 .*wrong wire type/);
  }
});

test("a read cannot bring a large message compressed in its URL", async () => {
  const app = await startApp({ model: scriptedModel(["hello"]) });
  const query = `encoding=proto&compression=gzip&base64=1&message=${gzipSync(unknownFields).toString("base64url")}`;
  const url = `${app.url}/sidecall.v1.SessionService/GetUser?${query}`;
  expect(await (await fetch(url, { headers: { authorization: "ann" } })).text()).toMatch(/readMaxBytes 16384/);
});

test("a page's schemas may not have tens of thousands of parts", async () => {
  const app = await startApp({ model: scriptedModel(["hello"]), pageTools: true });
  const declaration = { inputSchemaJson: JSON.stringify(holding({ anyOf: Array(50_000).fill({}) })) };
  const sent = app.ask("hi", { manifest: { tools: [{ name: "t", declaration }] } });
  expect(await refusal(sent)).toMatch(/the schemas in manifest have over 12000 fields/);
});

test("a text file is measured after its line ends are changed, and a huge one is judged by its start", async () => {
  const app = await startApp({ model: scriptedModel(["hello"]) });
  const upload = (data) => app.rpc.uploadAttachment({ sessionKey: "key", name: "a.txt", data });
  const windows = (lines) => Buffer.from(`\uFEFF${"\r\n".repeat(lines)}`, "utf16le");
  expect((await upload(windows(256 * 1024))).attachment.size).toBe(256 * 1024);
  const cutMidCharacter = Buffer.alloc(9 * 2 ** 20, "€");
  const badAtItsEnd = Buffer.concat([cutMidCharacter, Buffer.of(0xff)]);
  for (const data of [windows(256 * 1024 + 1), Buffer.alloc(600_000, "\r"), cutMidCharacter, badAtItsEnd]) {
    expect(await refusal(upload(data))).toBe("InvalidArgument: a.txt is over the limit of 256 kB.");
  }
  expect(await refusal(upload(Buffer.alloc(9 * 2 ** 20, 0xc0)))).toMatch(/encoding of this text cannot be read/);
});
