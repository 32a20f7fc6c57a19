import fc from "fast-check";
import { defineTool } from "sidecall";
import { expect, test } from "vitest";
import { startApp } from "../../test/session/app.js";
import { recordingModel, resultsIn } from "../../test/session/models.js";
import { maxSchemaBytes, shortSchema } from "./short-schema.js";

const essay = "A few words about it. ".repeat(40);
const sizeOf = (schema) => Buffer.byteLength(JSON.stringify(schema));

/** Each object has `width` fields. */
function tree(depth: number, width: number) {
  if (depth === 0) return { type: "integer", description: essay };
  const fields = Array.from({ length: width }, (_, index) => [`f${index}`, tree(depth - 1, width)]);
  return { type: "object", description: essay, properties: Object.fromEntries(fields), additionalProperties: false };
}

test("a schema that fits is left as it is", () => {
  const schema = tree(2, 3);
  expect(shortSchema(schema)).toBe(schema);
});

test("descriptions give way before fields do, and deep fields before shallow ones", () => {
  const brief = shortSchema(tree(2, 8));
  expect(brief.properties.f0.description).toBe(essay);
  expect(brief.properties.f7.properties.f7).toEqual({ type: "integer", description: `${essay.slice(0, 159)}…` });

  const { properties } = shortSchema(tree(4, 8));
  expect(properties.f7.description).toMatch(/^A few words.*…$/);
  expect(Object.keys(properties.f0.properties.f0.properties.f0.properties)).toHaveLength(8);
  expect(properties.f7.properties.f7.properties.f7).toEqual({ type: "object" });
});

test("any schema is brought within the limit, and keeps its top level", () => {
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      fc.record({
        type: fc.constant("string"),
        description: fc.string({ unit: "binary", maxLength: 300, size: "max" }),
      }),
      fc.record({ type: fc.constant("string"), enum: fc.array(fc.string(), { maxLength: 200, size: "max" }) }),
      fc.record({ type: fc.constant("array"), items: tie("node") }),
      fc.record({ anyOf: fc.array(tie("node"), { maxLength: 3 }) }),
      fc.record({ type: fc.constant("object"), properties: fc.dictionary(fc.nat().map(String), tie("node")) }),
    ),
  }));
  const fits = fc.property(fc.record({ a: node, b: node }), fc.integer({ min: 400, max: 4_000 }), (properties, max) => {
    const short = shortSchema({ type: "object", properties, required: ["a"] }, max);
    expect(sizeOf(short)).toBeLessThanOrEqual(max);
    expect([Object.keys(short.properties), short.required]).toEqual([["a", "b"], ["a"]]);
  });
  fc.assert(fits, { seed: 1, numRuns: 60 });
});

test("the model is sent the short schema, start-up says so, and calls are checked against the whole one", async () => {
  const tools = [defineTool({ name: "big", description: "Big.", input: tree(4, 6) })];
  const model = recordingModel([{ call: "big", input: { f5: { f5: { f5: { f5: "text" } } } } }, "done"]);
  const app = await startApp({ model, tools });
  expect(app.logged.map((line) => JSON.parse(line))).toMatchObject([
    { level: "warn", warning: expect.stringMatching(/"big" is \d{3,} kB, so the model is sent 32 kB/) },
  ]);
  await app.ask("go");
  expect(app.logged).toHaveLength(1);
  expect(sizeOf(model.requests[0].tools[0].inputSchema)).toBeLessThanOrEqual(maxSchemaBytes);
  expect(resultsIn(model.requests[1])[0]).toMatch(/f5\.f5\.f5\.f5/);
});

test("a tool that depends on the user is warned of when it is first offered", async () => {
  const tools = () => [defineTool({ name: "big", description: "Big.", input: tree(3, 6) })];
  const app = await startApp({ model: recordingModel(["hi"]), tools });
  await app.ask("go");
  expect(app.logged).toEqual([expect.stringContaining("so the model is sent 32 kB")]);
});
