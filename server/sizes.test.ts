import fc from "fast-check";
import { expect, test } from "vitest";
import { wireSizeOf } from "./sizes.js";

test("a text's size on the wire is that of its JSON", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: "binary-ascii" }));
  fc.assert(
    fc.property(text, (value) => void expect(wireSizeOf(value)).toBe(Buffer.byteLength(JSON.stringify(value)))),
    { seed: 1 },
  );
});
