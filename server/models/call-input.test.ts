import { expect, test } from "vitest";
import { trustedInput } from "./call-input.js";

test.each([
  ['{"sum":1', "{}"],
  ['{"sum":1', '{"sum":1}'],
  ['{"to":["an', '{"to":["an"]}'],
  ['{"sum":', '{"sum":null}'],
  ['{"sum":1}', "{}"],
])("what was streamed as %s is not replaced by %s", (streamed, given) => {
  expect(trustedInput(streamed, given)).toBe(streamed);
});

test.each([
  ["", '{"sum":1}'],
  ['{"sum":', '{"sum":12}'],
  ['{"code":"1"}', '{"type":"bash","code":"1"}'],
])("what was streamed as %j is only a part of %s", (streamed, given) => {
  expect(trustedInput(streamed, given)).toBe(given);
});
