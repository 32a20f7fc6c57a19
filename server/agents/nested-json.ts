import { isJsonObject } from "../../sdk/contract/schema.js";
import { parseJson } from "../json.js";
import { alternatives, schemasOfMember } from "./json-schema.js";

/**
 * Small models write a nested array or object as a string of JSON. This reads each such string that stands where a
 * portable schema allows no string.
 */
export function withNestedJsonRead(schema: unknown, value: unknown): unknown {
  const choices = alternatives(schema);
  const types = choices.flatMap(({ type, properties }) => type ?? (properties ? "object" : "string"));
  const isMisplaced = typeof value === "string" && !types.includes("string");
  const read = isMisplaced ? containerIn(value, types) : value;
  const member = (each: unknown, key: string | number) =>
    withNestedJsonRead({ anyOf: schemasOfMember(choices, key) }, each);
  if (Array.isArray(read)) return read.map(member);
  if (!isJsonObject(read)) return read;
  return Object.fromEntries(Object.entries(read).map(([key, each]) => [key, member(each, key)]));
}

function containerIn(text: string, types: unknown[]): unknown {
  const start = text.trimStart()[0];
  if (!(start === "[" && types.includes("array")) && !(start === "{" && types.includes("object"))) return text;
  try {
    return parseJson("", text);
  } catch {
    return text;
  }
}
