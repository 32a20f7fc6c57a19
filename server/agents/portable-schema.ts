// What providers refuse in a tool's schema. One refusal fails every request, whichever tool the model wanted.

import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { InvalidValue } from "../refusal.js";
import { inlineReferences, mapSubschemas, withCurrentKeywords, without } from "./json-schema.js";
import { membersOf, mergeBranches } from "./merge-branches.js";
import { isUnicodePattern } from "./patterns.js";
import { isMalformed } from "./safe-schema.js";

const combinators = ["allOf", "anyOf", "oneOf", "not"];
const keywordsOfType: Record<string, string[]> = {
  array: ["items", "prefixItems"],
  object: ["properties", "required", "additionalProperties"],
};

/**
 * A copy that every provider accepts: a plain object at the root, and no references. It may allow more
 * than the original, which is what values are validated against.
 */
export function portableSchema(given: JsonObject): JsonObject {
  const root = mergeBranches(withCurrentKeywords(inlineReferences(given)));
  if (root.type !== "object") throw new InvalidValue('its schema must have type "object" at the root');
  return { properties: {}, ...mend(without(root, ["not", "enum", "const", "if", "then", "else"])) };
}

const repairs = [wellFormed, noBareConstraints, requiredDeclared, itemsDeclared, plainEnum, plainPattern, oneType];

function mend(schema: JsonObject): JsonObject {
  return mapSubschemas(
    repairs.reduce((mended, repair) => repair(mended), schema),
    mend,
  );
}

/** Anthropic and OpenAI check a schema against JSON Schema's own. Gemini's package takes `true` for a boolean's. */
function wellFormed(schema: JsonObject): JsonObject {
  const kept = Object.fromEntries(Object.entries(schema).filter(([keyword, value]) => !isMalformed(keyword, value)));
  if (!isJsonObject(kept.properties)) return kept;
  return { ...kept, properties: Object.fromEntries(membersOf(kept)) };
}

/** Gemini refuses branches that only say which of an object's members go together. */
function noBareConstraints(schema: JsonObject): JsonObject {
  const isBare = (keyword: string): boolean => !JSON.stringify(schema[keyword] ?? "").includes('"properties":');
  return schema.properties ? without(schema, combinators.filter(isBare)) : schema;
}

/** Gemini: "property is not defined". */
function requiredDeclared(schema: JsonObject): JsonObject {
  const { required, properties = {}, additionalProperties } = schema as { required?: string[] } & JsonObject;
  const missing = required?.filter((name) => !Object.hasOwn(properties as object, name)) ?? [];
  if (missing.length === 0) return schema;
  const added = Object.fromEntries(missing.map((name) => [name, orAnything(additionalProperties)]));
  return { ...schema, properties: { ...(properties as object), ...added } };
}

/** OpenAI and Gemini refuse an array without `items`, and Gemini's package leaves out `prefixItems`. */
function itemsDeclared(schema: JsonObject): JsonObject {
  const { type, items, prefixItems } = schema;
  if (![type].flat().includes("array") || isJsonObject(items)) return schema;
  if (!Array.isArray(prefixItems) || (items !== false && schema.maxItems !== prefixItems.length)) {
    return { ...schema, items: {} };
  }
  const anyOf = [...new Map(prefixItems.map((each) => [JSON.stringify(each), orAnything(each)])).values()];
  return { ...schema, items: anyOf.length > 1 ? { anyOf } : anyOf[0], maxItems: prefixItems.length };
}

/** Gemini's package throws unless all values are of the schema's one simple type. */
function plainEnum(schema: JsonObject): JsonObject {
  const values = "const" in schema ? [schema.const] : (schema.enum as unknown[] | undefined);
  if (!values) return schema;
  const types = [schema.type ?? []].flat().map((type) => (type === "integer" ? "number" : type));
  const kinds = new Set(values.map((value) => (value === null ? "null" : typeof value)));
  const fits = types.length === 0 || [...kinds].every((kind) => types.includes(kind));
  kinds.delete("null");
  if (fits && kinds.size <= 1 && !kinds.has("object")) return schema;
  return withHint(without(schema, ["enum", "const"]), `one of: ${JSON.stringify(values)}`);
}

/** Providers compile a pattern, each in its own dialect. The model can still read one that some would refuse. */
function plainPattern(schema: JsonObject): JsonObject {
  const { pattern } = schema;
  if (typeof pattern !== "string" || (isUnicodePattern(pattern) && !/\\[pP]\{|\\u\{|\(\?[^:]/.test(pattern))) {
    return schema;
  }
  return withHint(without(schema, ["pattern"]), `pattern: ${pattern}`);
}

/** Gemini's package makes several types a union, and Gemini refuses `items` or `properties` beside a union. */
function oneType(schema: JsonObject): JsonObject {
  const types = [schema.type].flat() as string[];
  const moved = types.flatMap((type) => keywordsOfType[type] ?? []).filter((keyword) => keyword in schema);
  if (types.filter((type) => type !== "null").length < 2 || moved.length === 0) return schema;
  const branchOf = (type: string): JsonObject => {
    const own = moved.filter((keyword) => keywordsOfType[type]?.includes(keyword));
    return { type, ...Object.fromEntries(own.map((keyword) => [keyword, schema[keyword]])) };
  };
  return { ...without(schema, ["type", ...moved]), anyOf: types.map(branchOf) };
}

function orAnything(schema: unknown): JsonObject {
  return isJsonObject(schema) ? schema : {};
}

export function withHint(schema: JsonObject, hint: string): JsonObject {
  return { ...schema, description: `${schema.description ?? ""} (${hint})`.trim() };
}
