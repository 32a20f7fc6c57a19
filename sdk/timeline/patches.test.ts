import { expect, test } from "vitest";
import { applyPatches } from "./patches.js";

const merge = (json) => ({ change: { case: "mergeJson", value: json } });
const append = (field, values) => ({
  change: { case: "append", value: { field, valuesJson: JSON.stringify(values) } },
});

// If each patch copied the props, this would take hours.
test("a hundred thousand patches each add a member", () => {
  const patches = Array.from({ length: 100_000 }, (_, index) => [
    merge(`{"a${index}":1,"inner":{"b${index}":2}}`),
    append("rows", [index]),
  ]);
  const props = applyPatches({}, patches.flat());
  expect([props, props.inner, props.rows].map((each) => Object.keys(each).length)).toEqual([100_002, 100_000, 100_000]);
});

test("what is given stays as it was, and what is untouched keeps its identity", () => {
  const given = { inner: { a: 1 }, rows: [1], other: {} };
  const props = applyPatches(given, [merge('{"inner":{"b":2}}'), append("rows", [2]), merge('{"inner":{"c":3}}')]);
  expect(props).toEqual({ inner: { a: 1, b: 2, c: 3 }, rows: [1, 2], other: {} });
  expect(given).toEqual({ inner: { a: 1 }, rows: [1], other: {} });
  expect(props.other).toBe(given.other);
});

test("__proto__ is an ordinary member", () => {
  const props = applyPatches({}, [merge('{"__proto__":{"a":1}}'), merge('{"__proto__":{"b":2}}')]);
  expect([JSON.stringify(props), props.a, {}.a]).toEqual(['{"__proto__":{"a":1,"b":2}}', undefined, undefined]);
});
