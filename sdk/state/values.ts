import type { JsonObject } from "../contract/schema.js";
import { memberOf } from "../timeline/edits.js";

/** For JSON values. The order of an object's members does not count. */
export function isSame(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return false;
  return Array.isArray(one) === Array.isArray(other) && changedMembers(one, other).length === 0;
}

export function membersIn(...values: object[]): string[] {
  return [...new Set(values.flatMap(Object.keys))];
}

export function changedMembers(one: object, other: object): string[] {
  return membersIn(one, other).filter((key) => !isSame(memberOf(one, key), memberOf(other, key)));
}

/** An object with these keys, less those for which `valueOf` gives undefined. */
export function objectOf(keys: readonly string[], memberAt: (key: string) => unknown): JsonObject {
  return Object.fromEntries(keys.map((key) => [key, memberAt(key)]).filter(([, member]) => member !== undefined));
}

export function pick(value: JsonObject, keys: readonly string[]): JsonObject {
  return objectOf(keys, (key) => memberOf(value, key));
}

/** `value`, with these members as `source` has them, or lacks them. */
export function withMembersOf(value: JsonObject, source: JsonObject, keys: readonly string[]): JsonObject {
  return objectOf(membersIn(value, source), (key) => memberOf(keys.includes(key) ? source : value, key));
}
