import fc from "fast-check";
import { expect, test } from "vitest";
import { createPartialJsonParser } from "./partial-json.js";

function read(...chunks) {
  const parser = createPartialJsonParser();
  for (const chunk of chunks) parser.push(chunk);
  return parser.value();
}

function freeze(value) {
  if (typeof value === "object" && value) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

test.each([
  ["", undefined],
  [" \n", undefined],
  ['"', ""],
  ['{"title": "Wirel', { title: "Wirel" }],
  ['{"rows": [{"id": 1}, {', { rows: [{ id: 1 }, {}] }],
  ["[true", [true]],
  ["[12 ", [12]],
])("reads what is there in %j", (json, value) => {
  expect(read(json)).toStrictEqual(value);
});

test.each([
  ["key", '{"a": 1, "b', { a: 1 }],
  ["member", '{"a": 1, "b": ', { a: 1 }],
  ["number", "[1, 23", [1]],
  ["literal", "[null, fal", [null]],
  ["escape", '["a\\', ["a"]],
  ["Unicode escape", '["a\\u00e', ["a"]],
  ["surrogate pair", '["a\ud83d', ["a"]],
  ["escaped surrogate pair", '["a\\ud83d\\ude', ["a"]],
])("leaves out an unfinished %s", (_, json, value) => {
  expect(read(json)).toStrictEqual(value);
});

test.each([
  ["oops", undefined],
  ["[1, 2,, 3]", [1, 2]],
  ["[1, 02, 3]", [1]],
  ["[[1}, 2]", [[1]]],
  ['{"a": 1, b: 2}', { a: 1 }],
  ['{"a" 1}', {}],
  ['["a\\x", 1]', ["a"]],
  ['["a\nb", 1]', ["a"]],
  ['{"a\\x": 1}', {}],
  ['{"a": 1} {"b": 2}', { a: 1 }],
])("keeps the last good value of the malformed %j", (json, value) => {
  expect(read(json, '"more"]')).toStrictEqual(value);
});

test("returns the same object until something readable arrives", () => {
  const parser = createPartialJsonParser();
  parser.push('{"a": ["x');
  const before = parser.value();
  for (const char of '"], "b": 12') {
    parser.push(char);
    expect(parser.value()).toBe(before);
  }
  parser.push("}");
  expect(parser.value()).toEqual({ a: ["x"], b: 12 });
  expect(parser.value().a).toBe(before.a);
});

test("treats __proto__ as an ordinary key", () => {
  for (const json of ['{"__proto__": {"admin": true', '{"__proto__": {"admin": true}, "a": "', '{"__proto__": {}}']) {
    expect(Object.keys(read(json))).toContain("__proto__");
    expect(Object.getPrototypeOf(read(json))).toBe(Object.prototype);
  }
});

test("stops reading past 64 levels", () => {
  expect(JSON.stringify(read("[".repeat(100_000)))).toBe("[".repeat(64) + "]".repeat(64));
});

test("ends equal to JSON.parse for any split, without mutating what it handed out", () => {
  const escapeAll = (json) => json.replace(/[^\0-~]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const documents = fc
    .tuple(fc.jsonValue({ stringUnit: "binary", maxDepth: 5 }), fc.nat(2), fc.boolean())
    .map(([value, indent, escaped]) => (escaped ? escapeAll : String)(JSON.stringify(value, null, indent)));
  fc.assert(
    fc.property(documents, fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 }), (json, sizes) => {
      const parser = createPartialJsonParser();
      for (let at = 0, step = 0; at < json.length; step++) {
        const end = at + sizes[step % sizes.length];
        parser.push(json.slice(at, end));
        expect(freeze(parser.value())).toEqual(/^[-\d]/.test(json) ? parser.value() : read(json.slice(0, end)));
        at = end;
      }
      expect(JSON.stringify(parser.value())).toBe(JSON.stringify(JSON.parse(json)));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("keeps a lone surrogate once its string ends, as JSON.parse does", () => {
  expect(read('["\\ud83d', '"]')).toEqual(["\ud83d"]);
});
