import { format } from "@cfworker/json-schema";
import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { without } from "./json-schema.js";

export function isUnicodePattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

/**
 * The validator compiles each pattern with the `u` flag, under which common ones such as `[\w-.]` and `\_` throw. Such
 * a pattern becomes a format, which is the validator's one way to run other code.
 */
export function withCheckablePatterns(schema: JsonObject): JsonObject {
  const { pattern, patternProperties } = schema;
  // Names cannot be matched by a format, so these members go unchecked.
  if (isJsonObject(patternProperties) && !Object.keys(patternProperties).every(isUnicodePattern)) {
    return withCheckablePatterns(without(schema, ["patternProperties", "additionalProperties"]));
  }
  if (typeof pattern !== "string" || isUnicodePattern(pattern)) return schema;
  const name = `/${pattern}/`;
  let regExp: RegExp | undefined;
  format[name] = (text) => {
    regExp ??= regExpOf(pattern);
    return regExp.test(text);
  };
  return { ...without(schema, ["pattern"]), allOf: [schema.allOf ?? [], { format: name }].flat() };
}

const spellings: Record<string, string> = { "\\A": "^", "\\Z": "$", "\\z": "$", "(?P<": "(?<" };

/** Also reads what Python and Go spell in their own way. */
function regExpOf(pattern: string): RegExp {
  const [, flags = "", source = ""] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern) ?? [];
  // Without the flag `\p{L}` would be read as plain text, so it stays on if needless escapes were the only fault.
  const spelled = source.replace(/\\.|\(\?P</gs, (found) => {
    return spellings[found] ?? (/^\\[ -/:-@_`~]$/.test(found) ? `\\x${found.charCodeAt(1).toString(16)}` : found);
  });
  return new RegExp(spelled, isUnicodePattern(spelled) ? `${flags}u` : flags);
}
