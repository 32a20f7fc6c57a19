import * as limits from "../sdk/contract/limits.js";

/** What a response's content may take. The rest of the limit is for the fields around it. */
export const contentBytes = limits.responseBytes - 64 * 1024;

/** The most that one character takes in JSON, as in \u0001. */
export const widestCharacter = 6;

/** The most that a message takes on the wire, which is as JSON. */
export function wireSizeOf(value: unknown): number {
  if (typeof value === "string") return jsonSizeOf(value);
  if (value instanceof Uint8Array) return Math.ceil(value.length / 3) * 4 + 2;
  // An enum is written by its name.
  if (typeof value !== "object" || value === null) return value ? 40 : 0;
  let size = 2;
  for (const [key, member] of Object.entries(value))
    if (key !== "$typeName") size += key.length + 4 + wireSizeOf(member);
  return size;
}

/** The bytes that escaping adds to each ASCII character. */
const escapeBytes = Uint8Array.from({ length: 128 }, (_, code) => JSON.stringify(String.fromCharCode(code)).length - 3);

/** Counted, since writing a text that is full of escapes takes several times as long. */
function jsonSizeOf(text: string): number {
  let size = Buffer.byteLength(text) + 2;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code < 128) size += escapeBytes[code] as number;
  }
  return size;
}

/** About how many characters a message holds. It takes no longer for long texts than for short ones. */
export function lengthOf(value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length;
  if (typeof value !== "object" || value === null) return 0;
  let length = 0;
  for (const member of Array.isArray(value) ? value : Object.values(value)) length += 8 + lengthOf(member);
  return length;
}

/** Whether a message takes at most so many bytes on the wire. Most are plainly small, and are not measured. */
export function fitsIn(bytes: number, value: unknown): boolean {
  return lengthOf(value) * widestCharacter <= bytes || wireSizeOf(value) <= bytes;
}

/** Up to `length` of a text from `start` on, ending at a whole character. */
export function sliceOf(text: string, start: number, length: number): string {
  const end = start + length;
  const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  return text.slice(start, splitsPair ? end - 1 : end);
}

export function* slicesOf(text: string, length: number): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const slice = sliceOf(text, start, length);
    start += slice.length;
    yield slice;
  }
}

/** The values in order, in groups that each fit in so many bytes. One that is bigger than that is alone in its group. */
export function* groupsOf<Value>(values: Iterable<Value>, bytes: number): Generator<Value[]> {
  let [group, room]: [Value[], number] = [[], bytes];
  for (const value of values) {
    const size = wireSizeOf(value);
    if (size > room && group.length > 0) {
      yield group;
      [group, room] = [[], bytes];
    }
    group.push(value);
    room -= size;
  }
  if (group.length > 0) yield group;
}

/** The part of a long text that one response carries, and where the next begins: 0 if this is the last. */
export function partOf(text: string, offset: number): { part: string; nextOffset: number } {
  const part = sliceOf(text, offset, partLength);
  const end = offset + part.length;
  return { part: part.toWellFormed(), nextOffset: end < text.length ? end : 0 };
}

/** In characters. As JSON that is at most 1.5 MiB. */
export const partLength = 256 * 1024;
