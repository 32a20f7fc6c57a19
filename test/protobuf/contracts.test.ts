import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { implement } from "sidecall/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { jsonSchemaOf } from "../../sdk/contract/schema.js";
import { portableSchema } from "../../server/agents/portable-schema.js";
import { validate } from "../../server/agents/validate.js";
import { providers, startProvider } from "../providers/index.js";
import { startApp } from "../session/app.js";
import { importGenerated, protoWith, samples } from "./buf.js";

const { toolsKinds, rules, cityMap } = await importGenerated(samples, "sample/v1/sample_sidecall.ts");
const check = (schema, value) =>
  validate("it", schema, JSON.stringify(value) ?? "", { userId: "ann" }).catch((error) => error.message);
const fitsKeywords = (schema, value) =>
  new Validator(structuredClone(jsonSchemaOf(schema)), "2020-12").validate(value).valid;

const everything = {
  plainText: "a",
  maybe: false,
  count: 1,
  big: "9007199254740993",
  ratio: 0.5,
  blob: "AQI=",
  size: "SIZE_SMALL",
  addresses: [{ country: "TR", floor: 0 }],
  sizes: { "-1": "SIZE_LARGE" },
  email: "",
  time: "2030-01-02T03:04:05Z",
  wait: "1.500s",
  mask: "plainText,parent.count",
  extra: { a: [null] },
  anything: 1,
  list: ["a", {}],
  packed: { "@type": "type.googleapis.com/sample.v1.Balance", cents: "5", pin: "", linked: {} },
  wrapped: "7",
  legacy: { id: 1, code: "AB" },
  "re-named": "x",
};

test("annotations, comments and defaults make the contracts", () => {
  expect(toolsKinds).toMatchObject({
    name: "Tools.Kinds",
    description: "Takes every kind of field.",
    mode: "frontend",
    effect: "read-only",
  });
  expect(rules).toMatchObject({
    title: "Rules",
    mode: "backend",
    effect: "sensitive",
    idempotent: true,
    timeoutMs: 5_000,
    expireAfterMs: 60_000,
    showResult: true,
  });
  expect([cityMap.name, cityMap.description, Object.keys(cityMap.actions)]).toEqual([
    "CityMap",
    "A map with pins.",
    ["zoomIn"],
  ]);
});

describe("fields", () => {
  test("the ProtoJSON of every kind fits the JSON Schema, and comes through unchanged", async () => {
    expect(Object.keys(jsonSchemaOf(toolsKinds.input).properties)).toHaveLength(Object.keys(everything).length + 2);
    expect(fitsKeywords(toolsKinds.input, { ...everything, parent: { parent: everything } })).toBe(true);
    expect(await check(toolsKinds.input, everything)).toEqual(everything);
  });

  test("other spellings become the canonical one, and fields without presence are filled in", async () => {
    const empty = {
      plainText: "",
      count: 0,
      big: "0",
      ratio: 0,
      blob: "",
      size: "SIZE_UNSPECIFIED",
      addresses: [],
      sizes: {},
      "re-named": "",
    };
    expect(await check(toolsKinds.input, { plain_text: "a", big: 5, size: 2, maybe: null })).toEqual({
      ...empty,
      plainText: "a",
      big: "5",
      size: "SIZE_LARGE",
    });
  });

  test("comments describe fields, enum values and imported messages", () => {
    const { properties, $defs } = jsonSchemaOf(toolsKinds.input);
    expect(properties).toMatchObject({
      plainText: { description: "A comment at the end of the line." },
      size: { enum: ["SIZE_SMALL", "SIZE_LARGE"], description: "SIZE_SMALL: For children." },
      phone: { description: "Set at most one of: email, phone." },
    });
    expect($defs["sample.v1.Address"]).toMatchObject({ description: "A place.", required: ["country"] });
  });

  test.each([
    [{ plaintext: "a" }, /no field "plaintext"/],
    [{ size: "SMALL" }, /size: must be one of/],
    [{ sizes: { 1: 9 } }, /sizes\.1: must be one of/],
    [{ sizes: { x: "SIZE_SMALL" } }, /sizes/],
    [{ count: -1 }, /count/],
    [{ big: 2 ** 53 + 2 }, /big: must be a string/],
    [{ big: "0x10" }, /big: must be an integer/],
    [{ time: "2027-02-30T00:00:00Z" }, /time: there is no such day/],
    [{ ratio: "NaN" }, /ratio: must be a finite number/],
    [{ email: "a", phone: "b" }, /oneof/],
    [{ addresses: [{}] }, /addresses\.0\.country/],
    [{ parent: { parent: { wait: "soon" } } }, /Duration/],
  ])("%j is refused by the server and by the JSON Schema", async (value, problem) => {
    expect(await check(toolsKinds.input, value)).toMatch(problem);
    expect(fitsKeywords(toolsKinds.input, value)).toBe(false);
  });

  test("what an Any holds is screened too", async () => {
    expect(await check(toolsKinds.input, { packed: { ...everything.packed, cents: 2 ** 60 } })).toMatch(
      /packed\.cents: must be a string/,
    );
    const packed = { "@type": "type.googleapis.com/google.protobuf.Duration", value: "1s" };
    expect(await check(toolsKinds.input, { packed })).toMatchObject({ packed });
  });

  test("a newer client's fields are dropped from a result, but a wrong enum never becomes a default", async () => {
    expect(await check(toolsKinds.output, { added: 1, addresses: [{ country: "TR", added: 1 }] })).toMatchObject({
      addresses: [{ country: "TR" }],
    });
    expect(await check(toolsKinds.output, { size: "SIZE_HUGE" })).toMatch(/size: must be one of/);
    expect(await check(rules.output, undefined)).toEqual({});
  });
});

describe("rules", () => {
  const least = { name: "ab", cash: true };

  test("the server and the JSON Schema agree on each rule that has a keyword", async () => {
    const member = (...values) => fc.constantFrom(...values);
    const values = fc.record(
      {
        name: member("ab", "abcd", "abc", "a", "abcde", "AB"),
        email: member("a@example.com", "nope"),
        code: member("a.c", "a.b", "abc"),
        low: member(0, 9, 10, -1),
        high: member(20),
        outside: member(11, 4, 5, 10),
        size: member("SIZE_SMALL", "SIZE_LARGE"),
        tags: member([], ["a", "b"], ["a", "a"], ["a", "b", "c"], ["ab"]),
        scores: member({ ab: 3 }, { a: 1 }, { ab: 4 }),
        ignored: member("x"),
        cash: member(true),
        card: member(false),
      },
      { requiredKeys: ["high"] },
    );
    const verdicts = [];
    // One member at a time, so that no broken rule hides another.
    for (const sample of fc.sample(values, { seed: 1, numRuns: 60 })) {
      for (const [key, given] of Object.entries(sample)) {
        const value = { ...least, high: 20, [key]: given };
        verdicts.push(typeof (await check(rules.input, value)) === "object");
        expect(fitsKeywords(rules.input, value), JSON.stringify(value)).toBe(verdicts.at(-1));
      }
    }
    expect(new Set(verdicts).size).toBe(2);
  });

  test("a field is required if leaving it out breaks a rule", () => {
    expect(jsonSchemaOf(rules.input).required).toEqual(["name"]);
    expect(fitsKeywords(rules.input, { name: "ab" })).toBe(false);
  });

  test("a rule that fails on the empty message hides no required field", async () => {
    const body = `message W { option (sidecall.v1.widget) = {}; option (buf.validate.message).cel_expression = "100 / this.n < 9";
      int32 n = 1 [(buf.validate.field).int32.gt = 0]; }`;
    const { w } = await importGenerated(protoWith(body), "app_sidecall.ts");
    expect(jsonSchemaOf(w.props).required).toEqual(["n"]);
    expect(await check(w.props, { n: 1 })).toMatch(/invalid/);
  });

  test("a pattern never backtracks, a rule that takes too long is cut off, and the rules hold afterwards", async () => {
    const body = `message W { option (sidecall.v1.widget) = {};
      string name = 1 [(buf.validate.field).string.pattern = "^(a+)*$"];
      repeated int32 n = 2 [(buf.validate.field).cel_expression = "this.all(a, this.all(b, this.all(c, a + b + c > 0)))"]; }`;
    const { w } = await importGenerated(protoWith(body), "app_sidecall.ts");
    expect(await check(w.props, { n: Array(2_000).fill(1) })).toMatch(/takes too long to check/);
    expect(await check(w.props, { name: `${"a".repeat(80)}!`, n: [0] })).toMatch(/invalid: name: .*; n: /);
    expect(await check(w.props, { name: "a", n: [1] })).toEqual({ name: "a", n: [1] });
  });

  test("a rule with no keyword is told to the model in words, and still enforced", async () => {
    const { description, properties } = jsonSchemaOf(rules.input);
    expect([description, properties.big.description, properties.loose]).toEqual([
      "low must not pass high",
      'Must satisfy {"gte":"100"}.',
      { type: "string", description: 'Must satisfy {"pattern":"(?i)^ok$"}.' },
    ]);
    expect(await check(rules.input, { ...least, loose: "OK", big: "100" })).toMatchObject({ loose: "OK" });
    expect(await check(rules.input, { ...least, loose: "no", big: "99", low: 1 })).toMatch(
      /loose: .*big: .*low must not pass high/,
    );
    expect(await check(toolsKinds.input, { legacy: { id: 1, code: "ab" } })).toMatch(
      /legacy\.code: must be in capitals/,
    );
  });
});

test.each(providers.map((provider) => [provider.name, provider]))(
  "%s takes these schemas, and its call arrives checked",
  async (_, provider) => {
    const remote = await startProvider(provider, [{ calls: [{ name: "Tools_Kinds", input: everything }] }]);
    onTestFinished(remote.close);
    const app = await startApp({
      model: remote.model,
      tools: [toolsKinds, implement(rules, () => {})],
      widgets: [cityMap],
    });
    const { turn } = await app.ask("go");
    expect(turn.pendingCalls.map(({ inputJson }) => JSON.parse(inputJson))).toEqual([everything]);
    expect(JSON.stringify(remote.requests[0].body)).not.toMatch(/\$ref|oneOf/);
  },
);

test("messages that share messages give the model a schema of bounded size, and are validated in full", async () => {
  const levels = Array.from(
    { length: 30 },
    (_, n) => `message M${n} { M${n + 1} a = 1; M${n + 1} b = 2; M${n + 1} c = 3; }`,
  );
  const body = `service S { rpc T(M0) returns (M30) { option (sidecall.v1.tool) = {name: "t"}; } } ${levels.join("")} message M30 {}`;
  const { t } = await importGenerated(protoWith(body), "app_sidecall.ts");
  const { properties } = portableSchema(jsonSchemaOf(t.input));
  expect(JSON.stringify(properties).length).toBeLessThan(100_000);
  expect(properties.c.properties.c.properties).toHaveProperty("c");
  expect(
    await check(
      t.input,
      levels.reduce((a) => ({ a }), { stray: 1 }),
    ),
  ).toMatch(/no field "stray"/);
});
