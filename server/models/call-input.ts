import { isJsonObject } from "../../sdk/contract/schema.js";
import { parseJson } from "../json.js";

/**
 * A call's input, from what was streamed and what the package gave at its end. Some packages replace or close JSON that
 * was cut, so theirs counts only if it is not empty, and the streamed text is whole too or is only its start.
 */
export function trustedInput(streamed: string, given: string): string {
  if (streamed === given || !streamed.trim()) return given;
  if (isObjectJson(streamed)) return /^\s*(\{\s*\})?\s*$/.test(given) ? streamed : given;
  const hasMore = given.startsWith(streamed) && /[^\s"\]}]/.test(given.slice(streamed.length).replace(/null/, ""));
  return hasMore ? given : streamed;
}

export function isObjectJson(text: string): boolean {
  try {
    return isJsonObject(parseJson("The input", text));
  } catch {
    return false;
  }
}
