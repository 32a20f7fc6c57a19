import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { defineTool } from "sidecall";
import { expect, test } from "vitest";
import { z } from "zod";
import { mismatchesOf } from "./mismatches.js";
import { breakingChanges, entriesInSnapshot, entryOf, snapshotText } from "./snapshot.js";

/** Through a snapshot's text, as the command has it. */
function changesBetween(old: object, now: object): string[] {
  const entries = (spec) => [entryOf("tools", defineTool({ name: "t", description: "", ...spec }), {})];
  const changes = breakingChanges(entriesInSnapshot(snapshotText(entries(old))), entries(now));
  return changes.map((change) => change.replace('Tool "t": ', ""));
}

const text = z.string();
const tagged = (...tags: string[]) => z.discriminatedUnion("kind", tags.map(branch) as never);
const branch = (tag: string) => z.object({ kind: z.literal(tag), [tag]: text });
const treeOf = (leaf) => {
  const node = z.object({ leaf, children: z.lazy(() => z.array(node)) });
  return node;
};

test.for([
  [text, text.optional(), ["may now lack a"]],
  [text.default("x"), text.optional(), ["may now lack a"]],
  [text, text.default("x"), []],
  [text.optional(), text, ["now requires a"]],
  [text, z.number(), ["may now have any number at a"]],
  [text, text.nullable(), ["may now have null at a"]],
  [z.int(), z.number(), ["may now have any number at a"]],
  [z.enum(["x"]), z.enum(["x", "y"]), ['may now have "y" at a']],
  [z.enum(["x", "y"]), z.literal("x"), []],
  [text.max(3), text.max(9).describe("More words."), []],
  [z.object({ b: text.optional() }), z.object({ c: text.optional() }), ["no longer has a.b"]],
  [z.array(z.object({ b: text })), z.array(z.object({})), ["may now lack a.*.b"]],
  [z.record(text, text), z.record(text, z.boolean()), ["may now have any boolean at a.*"]],
  [z.tuple([text, text]), z.tuple([text, z.boolean()]), ["may now have any boolean at a.1"]],
  [tagged("x", "y"), tagged("y", "z", "x"), ['may now have {"kind": "z"} at a']],
  [treeOf(text), treeOf(text.optional()), ["may now lack a.leaf"]],
  [text.transform(Number), text.transform(Number), []],
])("a field of an input, which a page reads (%#)", ([old, now, changes]) => {
  const found = changesBetween({ input: z.object({ a: old }) }, { input: z.object({ a: now }) });
  expect(found).toEqual(changes.map((change) => `its input ${change}`));
});

test.for([
  [text, text.optional(), []],
  [text.default("x"), text, ["now requires a"]],
  [text, z.number(), ["no longer takes any string at a"]],
  [text.nullable(), text, ["no longer takes null at a"]],
  [z.enum(["x", "y"]), z.enum(["x", "z"]), ['no longer takes "y" at a']],
  [z.enum(["x", "y"]), text.max(1), []],
  [text.max(9), text.max(3), ["has a new or stricter maxLength at a"]],
  [text, text.regex(/x/), ["has a new or stricter pattern at a"]],
  [z.int().gt(0), z.int().min(1), []],
  [z.number().min(0), z.number().gt(0), ["has a new or stricter exclusiveMinimum at a"]],
  [z.object({ b: text }), z.object({}), ["no longer takes a.b"]],
  [tagged("x", "y"), tagged("x", "z"), ['no longer takes {"kind": "y"} at a']],
  [tagged("x", "y"), tagged("y", "z", "x"), []],
  [z.object({ b: z.custom() }), z.object({ b: z.custom(), c: text }), ["now requires a.c"]],
])("a field of a result, which a page writes (%#)", ([old, now, changes]) => {
  const found = changesBetween({ output: z.object({ a: old }) }, { output: z.object({ a: now }) });
  expect(found).toEqual(changes.map((change) => `its output ${change}`));
});

const rule = () => true;

test.for([
  [{}, { approval: rule }, ["it no longer always asks for approval"]],
  [{ approval: rule }, { approval: false }, ["it no longer asks for approval"]],
  [{ approval: false }, { approval: rule }, []],
  [{}, { idempotent: true }, ["a call to it may now run twice"]],
  [{}, { timeoutMs: 5 }, ["its timeout fell from 60000 to 5 ms"]],
  [{}, { output: text }, ["its output no longer takes any value"]],
  [{ output: text }, {}, []],
  [{}, { title: "T", description: "Other." }, []],
])("a tool's other fields (%#)", ([old, now, changes]) => {
  expect(changesBetween(old, now)).toEqual(changes);
});

test("a schema fits itself, and if it is found to fit another, then so do its values", () => {
  const small = fc.integer({ min: 0, max: 2 });
  const of = (type: string, keywords = {}) =>
    fc.record({ type: fc.constant(type), ...keywords }, { requiredKeys: ["type"] });
  const { schema, value } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.oneof(of("integer", { minimum: small }), of("number", { exclusiveMinimum: small, maximum: small })),
      fc.record({ enum: fc.subarray([0, 1, "", "a", null], { minLength: 1 }) }),
      of("string", { minLength: small, maxLength: small }),
      of("array", { items: tie("schema"), minItems: small }),
      fc.record({
        type: fc.constant("object"),
        properties: fc.record({ a: tie("schema") }),
        required: fc.subarray(["a"]),
      }),
      fc.record({ anyOf: fc.array(tie("schema"), { minLength: 1, maxLength: 2 }) }),
    ),
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(-1, 0, 0.5, 1, 2, 3, "", "a", "abc", null),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.record({ a: tie("value") }, { requiredKeys: [] }),
    ),
  }));
  const values = JSON.parse(JSON.stringify(fc.sample(value, { seed: 1, numRuns: 200 })));
  const schemas = fc.sample(schema, { seed: 1, numRuns: 150 }).map((each) => {
    const validator = new Validator(structuredClone(each), "2020-12");
    return { each, taken: values.filter((one) => validator.validate(one).valid) };
  });
  let fitting = 0;
  for (const from of schemas) {
    for (const to of schemas) {
      const fits = mismatchesOf(from.each, to.each, ["absent", "value", "rule"]).length === 0;
      if (from === to) expect(fits, JSON.stringify(from.each)).toBe(true);
      if (!fits) continue;
      fitting++;
      const refused = from.taken.filter((one) => !to.taken.includes(one));
      expect(refused, JSON.stringify([from.each, to.each])).toEqual([]);
    }
  }
  expect(fitting).toBeGreaterThan(2 * schemas.length);
});

test("a schema in an older dialect is compared as the server reads it", () => {
  const holding = (a) => ({ type: "object", properties: { a }, required: ["a"] });
  const [string, atLeast] = [{ type: "string" }, { type: "number", minimum: 5 }];
  expect(changesBetween({ input: holding(string) }, { input: holding({ ...string, nullable: true }) })).toEqual([
    "its input may now have null at a",
  ]);
  const above = { ...atLeast, exclusiveMinimum: true };
  expect(changesBetween({ output: holding(atLeast) }, { output: holding(above) })).toHaveLength(1);
});
