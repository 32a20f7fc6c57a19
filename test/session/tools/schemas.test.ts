import { implement } from "sidecall/server";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { checkCall } from "../../../server/agents/check-call.js";
import { offerTool } from "../../../server/agents/offer.js";
import { providers, startProvider } from "../../providers/index.js";
import { backendTool, startApp } from "../app.js";
import { recordingModel, resultsIn } from "../models.js";

const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const text = { type: "string" };
const toolWith = (input, name = "t") => implement(backendTool(name, { input, effect: "read-only" }), () => "ran");
const offered = (input) => offerTool(toolWith(input)).portable;

/** What the tool would run with, or why it would not. */
async function check(input, written) {
  const json = typeof written === "string" ? written : JSON.stringify(written);
  const verdict = await checkCall(offerTool(toolWith(input)), json, { userId: "ann" });
  return "error" in verdict ? verdict.error : JSON.parse(verdict.json);
}

const invalid = expect.stringContaining("The input is invalid");
const payment = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("card"), euros: z.number(), number: z.string() }),
  z.object({ kind: z.literal("bank"), euros: z.number(), iban: z.string(), notes: z.array(z.string()).optional() }),
]);
const extended = {
  allOf: [{ $ref: "#/$defs/base" }, object({ to: object({ city: text }) }, { required: ["to"] })],
  $defs: { base: object({ id: text, to: object({ name: text }) }, { required: ["id"] }) },
};

test("a union at the root is offered with all of its parameters, and still enforced", async () => {
  expect(offered(payment)).toEqual({
    ...object({
      kind: { type: "string", enum: ["card", "bank"] },
      euros: { type: "number" },
      number: text,
      iban: text,
      notes: { type: "array", items: text },
    }),
    required: ["kind", "euros"],
    description:
      'Give the members of one of these forms: { kind: "card", euros, number } or { kind: "bank", euros, iban, notes? }.',
  });
  expect(await check(payment, { kind: "card", euros: 1, iban: "x" })).toEqual(invalid);
});

test("allOf at the root is offered as one object", () => {
  expect(offered(extended)).toEqual(
    object({ id: text, to: object({ name: text, city: text }) }, { required: ["id", "to"] }),
  );
});

test("a member whose name a provider would refuse has an alias, and the tool gets the name", async () => {
  const schema = object({ $top: text, _top: text }, { required: ["$top"] });
  const model = recordingModel([{ call: "t", input: { _top_2: "a", _top: "b" } }, "Done."]);
  const echo = implement(backendTool("t", { input: schema, effect: "read-only" }), (input) => input);
  await (await startApp({ model, tools: [echo] })).ask("Go");
  expect(model.requests[0].tools[0].inputSchema).toEqual(
    object({ _top_2: { ...text, description: '(stands for "$top")' }, _top: text }, { required: ["_top_2"] }),
  );
  expect(resultsIn(model.requests[1])).toEqual(['{"$top":"a","_top":"b"}']);
});

test("an input must be an object, whatever else a union allows", async () => {
  expect(await check(z.object({ a: z.string() }).nullable(), "null")).toBe("The input must be an object.");
});

describe.each(providers)("$name", (provider) => {
  test("takes schemas that it would refuse as they are written", async () => {
    const odd = object(
      {
        bare: { type: "array" },
        nested: { type: ["array", "null"], items: { type: "array", items: true } },
        oldTuple: { type: "array", items: [text, { type: "number" }], additionalItems: false },
        mixed: { enum: ["auto", 1, null] },
        origin: { const: { x: 0 } },
        several: { type: ["string", "array"] },
        slug: { type: "string", pattern: "^[\\w-.]+$" },
        anything: true,
        "filter[name]": text,
      },
      { required: ["undeclared"] },
    );
    const schemas = [odd, payment, extended, z.object({ pair: z.tuple([z.number(), z.number()]) })];
    const remote = await startProvider(provider, [{ text: "Hello." }]);
    const app = await startApp({ model: remote.model, tools: schemas.map((input, n) => toolWith(input, `t${n}`)) });
    const { turn } = await app.ask("Hi").finally(remote.close);
    expect([turn.text, remote.requests[0]?.refusal, app.logged]).toEqual(["Hello.", undefined, []]);
  });
});

test.for([
  ["^[\\w-.]+$", "a-b.c", "a b"],
  ["^\\d{3}\\-\\d{4}$", "555-0100", "5550100"],
  ["^\\p{L}+\\_\\d$", "şey_1", "p{L}_1x"],
  ["^{\\w+}$", "{name}", "name"],
  ["(?i)\\A(?P<code>[a-z]+)\\Z", "ABC", "AB1"],
])("the pattern %s is enforced, though the u flag forbids it", async ([pattern, good, bad]) => {
  const schema = object({ a: { type: "string", pattern } });
  expect(await check(schema, { a: good })).toEqual({ a: good });
  expect(await check(schema, { a: bad })).toEqual(invalid);
  expect(offered(schema)).toEqual(object({ a: { type: "string", description: `(pattern: ${pattern})` } }));
});

test("the keywords of older drafts and of OpenAPI keep their meaning", async () => {
  const schema = object({
    note: { type: "string", nullable: true },
    size: { type: "number", minimum: 0, exclusiveMinimum: true },
    to: object({}, { required: true }),
  });
  expect(await check(schema, { note: null, size: 0.5, to: {} })).toEqual({ note: null, size: 0.5, to: {} });
  expect(await check(schema, { size: 0 })).toEqual(invalid);
});

describe("JSON in a string", () => {
  const order = z.object({
    lines: z.array(z.object({ sku: z.string(), tags: z.array(z.string()).optional() })),
    note: z.string().optional(),
    either: z.union([z.string(), z.array(z.number())]).optional(),
    any: z.unknown().optional(),
  });

  test("is read where an array or an object belongs, at any depth, and nowhere else", async () => {
    const kept = { note: "[1]", either: "[1]", any: "{}" };
    const lines = JSON.stringify([{ sku: "[]", tags: '["new"]' }, '{"sku":"b"}']);
    expect(await check(order, { lines, ...kept })).toEqual({
      lines: [{ sku: "[]", tags: ["new"] }, { sku: "b" }],
      ...kept,
    });
    expect(await check(order, JSON.stringify('{"lines":[]}'))).toEqual({ lines: [] });
    expect(await check(payment, { kind: "bank", euros: 1, iban: "x", notes: '["a"]' })).toMatchObject({ notes: ["a"] });
  });

  test.for(["[{", "{}", '[{"sku":1}]'])("is refused if it does not fit: %s", async (lines) => {
    expect(await check(order, { lines })).toEqual(invalid);
  });
});

describe("a number in an input", () => {
  const id = "1234567890123456789";
  const refused = expect.stringContaining("too many digits");

  test.for([
    ["a string", z.string(), id, id],
    ["anything", z.unknown(), `-${id}`, `-${id}`],
    ["a list in a string", z.array(z.string()), `"[${id}]"`, [id]],
    ["a number", z.number(), id, refused],
    ["a number, as a provider has rounded it", z.number(), "1234567890123456800", refused],
    ["anything, as a provider has rounded it", z.unknown(), "1234567890123456800", refused],
    ["a number, with an exponent", z.number(), "1.234567890123456789e18", refused],
    ["a number that is made of a string", z.coerce.number(), `"${id}"`, refused],
    ["a number, with a long fraction", z.number(), "1234567890123456.78", refused],
    ["the largest safe integer", z.number(), "9007199254740991", 9007199254740991],
    ["a double in full", z.number(), "0.10000000000000001", 0.1],
    ["a large measure", z.number(), "602200000000000000000000", 6.022e23],
  ] as const)("arrives exact or is refused: %s", async ([, schema, written, arrives]) => {
    const verdict = await check(z.object({ id: schema }), `{"id":${written}}`);
    expect(verdict.id ?? verdict).toEqual(arrives);
  });

  test("is refused by a plain schema that wants an integer", async () => {
    expect(await check(object({ id: { type: "integer" } }), `{"id":${id}}`)).toEqual(refused);
  });
});
