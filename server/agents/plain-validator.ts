import { dereference, type OutputUnit, validate } from "@cfworker/json-schema";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isJsonObject, type JsonObject, type JsonSchema } from "../../sdk/contract/schema.js";
import { stringifyJson } from "../json.js";
import { mapSubschemas, withCurrentKeywords } from "./json-schema.js";
import { withCheckablePatterns } from "./patterns.js";

/** Checks a value against a plain JSON Schema. With `isLarge`, it stops at the first fault. */
type PlainValidator = (value: unknown, isLarge: boolean) => readonly StandardSchemaV1.Issue[] | undefined;

/** The library's `uniqueItems` compares every pair, so it is left only lists of up to this length. */
const shortList = 100;
/** Their errors only say that something inside has one. */
const wrappers = ["properties", "items", "$ref", "false", "allOf", "if"];

export function createPlainValidator(given: JsonSchema): PlainValidator {
  /** While a value is checked, its long lists that hold an item twice. A long list is unique if it is none of them. */
  const repeating: unknown[][] = [];
  let asksUnique = false;

  function prepared(original: JsonObject): JsonObject {
    const { uniqueItems, ...rest } = withCheckablePatterns(mapSubschemas(original, prepared));
    if (!uniqueItems) return rest;
    asksUnique = true;
    // biome-ignore lint/suspicious/noThenProperty: it is a keyword of JSON Schema.
    const unique = { if: { maxItems: shortList }, then: { uniqueItems }, else: { not: { enum: repeating } } };
    return { ...rest, allOf: [rest.allOf ?? [], unique].flat() };
  }

  // A copy, since the library writes into the schema, and throws on half a character in a key.
  const schema = prepared(withCurrentKeywords(JSON.parse(stringifyJson(given))));
  const lookup = dereference(schema);

  function issueOf({ instanceLocation, keywordLocation, error }: OutputUnit): StandardSchemaV1.Issue {
    const isRepeat = asksUnique && /\/allOf\/\d+\/else\/not$/.test(keywordLocation) && repeating.length > 0;
    return { path: instanceLocation.split("/").slice(1), message: isRepeat ? "Duplicate items." : error };
  }

  return (value, isLarge) => {
    repeating.length = 0;
    if (asksUnique) collectRepeating(value, repeating);
    const { valid, errors } = validate(value, schema, "2020-12", lookup, isLarge);
    if (valid) return undefined;
    const causes = errors.filter(({ keyword }) => !wrappers.includes(keyword));
    return (causes.length > 0 ? causes : errors).map(issueOf);
  };
}

function collectRepeating(value: unknown, found: unknown[][]): void {
  if (typeof value !== "object" || value === null) return;
  if (Array.isArray(value) && value.length > shortList && new Set(value.map(keyOf)).size < value.length) {
    found.push(value);
  }
  for (const member of Object.values(value)) collectRepeating(member, found);
}

/** The same for two values just when they are equal, whatever the order of their members. */
function keyOf(value: unknown): string | number {
  if (typeof value === "number") return value;
  if (Array.isArray(value)) return `[${value.map(keyOf)}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const names = Object.keys(value).sort();
  return `{${names.map((name) => JSON.stringify(name) + keyOf(value[name]))}}`;
}
