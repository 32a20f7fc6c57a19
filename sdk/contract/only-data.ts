/**
 * What a value is, such as "a Map", if it has content that `JSON.stringify` would drop without a word. Undefined for
 * plain data, and for an instance of a class that keeps its data in ordinary fields.
 */
export function opaqueKindOf(value: unknown): string | undefined {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return undefined;
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind !== "Object") return `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
  if (Object.values(value).some(isWritten) || !hasHiddenMembers(value)) return undefined;
  return `an object with only getters, methods or hidden fields (${value.constructor?.name || "Object"})`;
}

function isWritten(member: unknown): boolean {
  return member !== undefined && typeof member !== "function" && typeof member !== "symbol";
}

function hasHiddenMembers(value: object): boolean {
  if (Object.getOwnPropertyNames(value).length > Object.keys(value).length) return true;
  // Not by identity with Object.prototype, of which each frame and each realm has its own.
  for (let parent = Object.getPrototypeOf(value); parent && !Object.hasOwn(parent, "isPrototypeOf"); ) {
    if (Object.getOwnPropertyNames(parent).some((name) => name !== "constructor")) return true;
    parent = Object.getPrototypeOf(parent);
  }
  return false;
}

type FaultOf = (reason: "invalid" | "too-large", message: string) => Error;

/**
 * JSON for a value from the app's code, or "" for undefined. Throws `faultOf`'s error if a part of it would be lost,
 * or as soon as it is far over `maxBytes`, so that a huge value costs little. The caller checks the exact size.
 */
export function jsonOfData(what: string, value: unknown, maxBytes: number, faultOf: FaultOf) {
  let room = 2 * maxBytes;
  function check(this: unknown, key: string, member: unknown): unknown {
    // `toJSON` has had its turn.
    const kind = opaqueKindOf(member);
    if (kind) throw faultOf("invalid", `${what} holds ${kind}, which JSON cannot carry`);
    if (Array.isArray(this)) room -= 2;
    else if (isWritten(member)) room -= key.length + 4;
    if (typeof member === "string") room -= member.length;
    if (room < 0) throw faultOf("too-large", `${what} is far over the limit of ${maxBytes} bytes`);
    // As ProtoJSON writes a 64-bit id.
    return typeof member === "bigint" ? `${member}` : member;
  }
  return JSON.stringify(value, check) ?? "";
}
