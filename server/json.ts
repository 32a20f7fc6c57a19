import * as limits from "../sdk/contract/limits.js";
import { jsonOfData, opaqueKindOf } from "../sdk/contract/only-data.js";
import { parseExact } from "./exact-json.js";
import { InvalidValue } from "./refusal.js";

/** A number that would lose digits becomes a string, and `onLong` hears of it. */
export function parseJson(what: string, text: string, onLong?: (digits: string) => void): unknown {
  let value: unknown;
  try {
    value = parseExact(text, onLong);
  } catch (error) {
    throw new InvalidValue(`${what} is not JSON: ${(error as Error).message.toWellFormed()}`);
  }
  checkPlain(what, value);
  return value;
}

/** Refuses what would not come back the same from JSON, or nests too deeply for recursive code to walk. */
export function checkPlain(what: string, value: unknown, depth = 0): void {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) {
    throw new InvalidValue(`${what} holds ${value}, which JSON cannot carry`);
  }
  if (typeof value !== "object" || value === null) return;
  if (depth >= limits.jsonDepth) throw new InvalidValue(`${what} nests past the limit of ${limits.jsonDepth} levels`);
  const kind = opaqueKindOf(value);
  if (kind) throw new InvalidValue(`${what} holds ${kind}, which JSON cannot carry`);
  for (const member of Object.values(value)) checkPlain(what, member, depth + 1);
}

/** JSON for what the app's code gave. Refuses what would be written as `{}`, such as a Map or a Promise. */
export function stringifyData(what: string, value: unknown, maxBytes: number): string {
  return wellFormedJson(jsonOfData(what, value, maxBytes, (_, message) => new InvalidValue(message)));
}

export function stringifyJson(value: unknown): string {
  return wellFormedJson(JSON.stringify(value) ?? "");
}

/** Replaces the escapes of half characters, since providers refuse them. */
export function wellFormedJson(json: string): string {
  if (!/\\ud/i.test(json)) return json;
  return json.replace(/\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))/gi, (found, half) => (half ? "\uFFFD" : found));
}
