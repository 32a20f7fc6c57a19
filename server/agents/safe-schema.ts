import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { mapSubschemas } from "./json-schema.js";

type Check = (value: unknown) => boolean;

const types: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const isString: Check = (value) => typeof value === "string";
const isCount: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
const isType: Check = (value) => types.includes(value);
const isSchema: Check = (value) => isJsonObject(value) || typeof value === "boolean";
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.length > 0 && value.every(check);
const setOf =
  (check: Check): Check =>
  (value) =>
    listOf(check)(value) && new Set(value as unknown[]).size === (value as unknown[]).length;
const isAnything: Check = () => true;
const orAnything = (value: unknown): unknown => (isSchema(value) ? value : {});

/** What takes time in step with its size, and only ever narrows what is allowed, so leaving some out is harmless. */
const kept: [keywords: string[], isWellFormed: Check][] = [
  [["type"], (value) => isType(value) || setOf(isType)(value)],
  [["title", "description"], isString],
  [["const", "default"], isAnything],
  [["enum"], listOf(isAnything)],
  [["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], Number.isFinite],
  [["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"], isCount],
  [["required"], setOf(isString)],
  [["properties"], isJsonObject],
  [["items", "additionalProperties"], isSchema],
  [["anyOf", "allOf", "prefixItems"], listOf(isSchema)],
];
const checks = new Map(kept.flatMap(([keywords, check]) => keywords.map((keyword) => [keyword, check] as const)));

export function isMalformed(keyword: string, value: unknown): boolean {
  return checks.get(keyword)?.(value) === false;
}

/**
 * A stranger's schema, made safe to validate with and to send to a provider. Its regular expressions and references
 * could keep the server busy for ever, and one malformed keyword would fail every model request. The copy allows all
 * that the original does, so its author must still check each value.
 */
export function safeSchemaFrom(schema: JsonObject): JsonObject {
  const hints = ["format", "pattern"].flatMap((key) => (isString(schema[key]) ? `(${key}: ${schema[key]})` : []));
  const { properties, prefixItems } = schema;
  const loosened = {
    ...schema,
    // Once they are tamed, several branches may match.
    anyOf: schema.anyOf ?? schema.oneOf,
    ...(hints.length > 0 && { description: [schema.description, ...hints].filter(isString).join(" ") }),
    ...("patternProperties" in schema && { additionalProperties: undefined }),
    // A malformed member stays declared, or `additionalProperties` and `items` would apply to it.
    ...(isJsonObject(properties) && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, orAnything(each)])),
    }),
    ...(Array.isArray(prefixItems) && { prefixItems: prefixItems.map(orAnything) }),
  };
  const entries = Object.entries(loosened).filter(([keyword, value]) => checks.get(keyword)?.(value));
  return mapSubschemas(Object.fromEntries(entries), safeSchemaFrom);
}
