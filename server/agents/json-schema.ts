import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { InvalidValue } from "../refusal.js";

const schemaMaps = ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];
const schemaHolders = [
  ...["items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"],
  ...["additionalProperties", "unevaluatedProperties", "propertyNames"],
  ...["allOf", "anyOf", "oneOf", "not", "if", "then", "else"],
];

/** How many references deep, and how many schemas in all, a portable schema may be. */
const maxDepth = 16;
export const mostInlined = 1_000;

/** Maps the schemas directly inside one. Property names and example values are never taken for keywords. */
export function mapSubschemas(schema: JsonObject, map: (subschema: JsonObject) => JsonObject): JsonObject {
  const each = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(each) : isJsonObject(value) ? map(value) : value;
  const mapValues = (object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
  return mapValues(schema, (value, keyword) => {
    if (schemaMaps.includes(keyword) && isJsonObject(value)) return mapValues(value, each);
    return schemaHolders.includes(keyword) ? each(value) : value;
  });
}

export function without(schema: JsonObject, keywords: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !keywords.includes(keyword)));
}

/** A copy with no references. It may allow more than the original. */
export function inlineReferences(root: JsonObject, maxInlined = mostInlined): JsonObject {
  let size = 0;
  function inline(schema: JsonObject, entered: readonly string[], depth: number): JsonObject {
    size++;
    const { $ref } = schema;
    const rest = without(schema, ["$ref", "$schema", "$id", "$defs", "definitions"]);
    const own = mapSubschemas(rest, (subschema) => inline(subschema, entered, depth));
    if (typeof $ref !== "string") return own;
    const target = resolveReference(root, $ref);
    // Recursion is spelled out once, and then left open.
    const isOpen = entered.includes($ref) || entered.length >= depth || size > maxInlined;
    return { ...(isOpen ? { type: target.type } : inline(target, [...entered, $ref], depth)), ...own };
  }
  // Types that share types multiply when they are spelled out, so the deepest levels give way until it fits.
  let schema = inline(root, [], maxDepth);
  for (let depth = maxDepth - 1; size > maxInlined && depth >= 0; depth--) {
    size = 0;
    schema = inline(root, [], depth);
  }
  return schema;
}

/** Says in draft 2020-12 what a schema says in the words of an older draft, or of OpenAPI 3.0. */
export function withCurrentKeywords(given: JsonObject): JsonObject {
  const schema = mapSubschemas(given, withCurrentKeywords);
  if (Array.isArray(schema.items)) {
    schema.prefixItems = schema.items;
    schema.items = schema.additionalItems ?? true;
    delete schema.additionalItems;
  }
  for (const [exclusive, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (schema[exclusive] === true && bound in schema) schema[exclusive] = schema[bound];
    else if (typeof schema[exclusive] === "boolean") delete schema[exclusive];
  }
  if (schema.nullable === true && schema.type) schema.type = [...new Set([schema.type, "null"].flat())];
  return without(schema, typeof schema.required === "boolean" ? ["nullable", "required"] : ["nullable"]);
}

export function resolveReference(root: JsonObject, reference: string): JsonObject {
  const [start, ...path] = decodeURIComponent(reference).split("/");
  const target = path.reduce<unknown>(
    (parent, key) => (parent as JsonObject | undefined)?.[key.replaceAll("~1", "/").replaceAll("~0", "~")],
    start === "#" ? root : undefined,
  );
  if (!isJsonObject(target)) throw new InvalidValue(`its schema refers to ${reference}, which is not inside it`);
  return target;
}

/**
 * A copy of `value` with only the members that a portable schema declares. Props that stream are shown
 * before they can be validated, and must not carry along the rest of a database row.
 */
export function declaredPart(schema: unknown, value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  const choices = alternatives(schema);
  if (choices.length === 0) return Array.isArray(value) ? [] : {};
  if (choices.some((choice) => choice.type === undefined && !choice.properties)) return value;
  const part = (member: unknown, key: string | number): unknown[] => {
    const anyOf = schemasOfMember(choices, key);
    return anyOf.length > 0 ? [declaredPart({ anyOf }, member)] : [];
  };
  if (Array.isArray(value)) return value.flatMap(part);
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => part(member, key).map((kept) => [key, kept])),
  );
}

/** What these alternatives declare for an object's member, or for the item at an array's index. */
export function schemasOfMember(choices: JsonObject[], key: string | number): unknown[] {
  const pick = ({ type, prefixItems, items, properties, additionalProperties }: JsonObject): unknown => {
    if (typeof key === "number") return (prefixItems as unknown[] | undefined)?.[key] ?? items ?? type === "array";
    return isJsonObject(properties) && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
  };
  return choices.map(pick).filter(Boolean);
}

/** A schema and the branches inside it, as one flat list. */
export function alternatives(schema: unknown): JsonObject[] {
  if (!isJsonObject(schema)) return schema === true ? [{}] : [];
  const branches = [schema.anyOf, schema.oneOf, schema.allOf].flatMap((list) => (Array.isArray(list) ? list : []));
  const own = branches.length === 0 || schema.type ? [schema] : [];
  return [...own, ...branches.flatMap(alternatives)];
}
