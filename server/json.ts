import * as limits from "../sdk/contract/limits.js";
import { InvalidValue } from "./refusal.js";

export function parseJson(what: string, text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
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
  checkKind(what, value);
  for (const member of Object.values(value)) checkPlain(what, member, depth + 1);
}

function checkKind(what: string, value: object): void {
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind !== "Object" && kind !== "Array") throw new InvalidValue(`${what} holds a ${kind}, which JSON cannot carry`);
}

/** A replacer that refuses what would be written as `{}`, such as a Map or a Promise. `toJSON` has had its turn. */
export function onlyData(_key: string, value: unknown): unknown {
  if (typeof value === "object" && value !== null) checkKind("the result", value);
  return value;
}

/** JSON with half characters replaced, since providers refuse them. `JSON.stringify` escapes just those. */
export function stringifyJson(value: unknown, replacer?: typeof onlyData): string {
  return (JSON.stringify(value, replacer) ?? "").replace(/\\(?:\\|ud[89a-f]..)/g, (found) =>
    found === "\\\\" ? found : "\uFFFD",
  );
}
