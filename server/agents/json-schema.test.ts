import { expect, test } from "vitest";
import { z } from "zod";
import { jsonSchemaOf } from "../../sdk/contract/schema.js";
import { declaredPart } from "./json-schema.js";
import { portableSchema } from "./portable-schema.js";

test("references are spelled out, and a recursive one is left open after one round", () => {
  const node = z.object({
    get children() {
      return z.array(node);
    },
  });
  const level = (items) => ({
    type: "object",
    properties: { children: { type: "array", items } },
    required: ["children"],
  });
  expect(portableSchema(jsonSchemaOf(node))).toEqual(level(level({ type: "object" })));
});

test("properties and defaults that look like keywords are kept", () => {
  const schema = { type: "object", properties: { $ref: { type: "string" }, definitions: { default: { $ref: "x" } } } };
  expect(portableSchema(schema)).toEqual(schema);
});

test("the root is a plain object", () => {
  const schema = { $ref: "#/$defs/a~1b", $defs: { "a/b": { type: "object", oneOf: [{ required: ["x"] }] } } };
  expect(portableSchema(schema)).toEqual({ type: "object", properties: { x: {} }, required: ["x"] });
});

test("the declared part of a value follows unions, records and open schemas", () => {
  const schema = z.object({
    either: z.union([z.object({ a: z.number() }), z.object({ b: z.number() })]).nullable(),
    byId: z.record(z.string(), z.object({ a: z.number() })),
    pair: z.tuple([z.string(), z.object({ a: z.number() })]),
    open: z.unknown(),
  });
  const extra = { a: 1, b: 2, c: 3 };
  const value = { either: extra, byId: { x: extra }, pair: ["s", extra], open: extra, constructor: extra };
  expect(declaredPart(portableSchema(jsonSchemaOf(schema)), value)).toEqual({
    either: { a: 1, b: 2 },
    byId: { x: { a: 1 } },
    pair: ["s", { a: 1 }],
    open: extra,
  });
});
