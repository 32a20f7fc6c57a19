// Between protobuf's wire format and the shapes that protobuf-es gives messages, less their `$typeName`.
import type { Fields, Kind } from "../../gen/ts/sidecall/v1/session_service_binary.js";
import type { JsonObject } from "../contract/schema.js";
import { concat } from "./concat.js";

const varint = 0;
const delimited = 2;
/** The lengths of the other wire types. No field has them yet, but a later version's may. */
const fixedLengths: Record<number, number> = { 1: 8, 5: 4 };

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Writes the members that `fields` has and that are set, and passes over the rest. */
export function toProtoBinary(fields: Fields, message: JsonObject): Uint8Array<ArrayBuffer> {
  const parts: ArrayLike<number>[] = [];
  for (const [number, [name, kind, , oneof]] of Object.entries(fields)) {
    const chosen = oneof && (message[oneof] as { case?: string; value?: unknown } | undefined);
    const member = chosen ? (chosen.case === name ? chosen.value : undefined) : message[name];
    for (const value of [member ?? []].flat()) {
      if (isNumeric(kind)) {
        parts.push(varintOf(+number * 8 + varint), varintOf(Number(value)));
        continue;
      }
      const bytes =
        typeof kind === "object"
          ? toProtoBinary(kind, value as JsonObject)
          : kind === "bytes"
            ? (value as Uint8Array)
            : encoder.encode(value as string);
      parts.push(varintOf(+number * 8 + delimited), varintOf(bytes.length), bytes);
    }
  }
  return concat(parts);
}

/** Fills in what the bytes leave out, and skips the fields of a later version. Throws if they are cut short. */
export function fromProtoBinary(fields: Fields, bytes: Uint8Array): JsonObject {
  return readMessage({ bytes, at: 0 }, fields, bytes.length);
}

interface Reader {
  bytes: Uint8Array;
  at: number;
}

function readMessage(reader: Reader, fields: Fields, end: number): JsonObject {
  const message = emptyMessage(fields);
  while (reader.at < end) {
    const tag = readNumber(reader);
    const field = fields[tag >>> 3];
    const wireType = tag & 7;
    if (wireType === varint) {
      const value = readScalar(reader, field?.[1]);
      if (field) put(message, field, value);
      continue;
    }
    const length = wireType === delimited ? readNumber(reader) : (fixedLengths[wireType] ?? Infinity);
    const fieldEnd = reader.at + length;
    if (!(fieldEnd <= end)) throw cutShort();
    if (field) {
      const kind = field[1];
      if (typeof kind === "object") put(message, field, readMessage(reader, kind, fieldEnd));
      else if (isNumeric(kind)) while (reader.at < fieldEnd) put(message, field, readScalar(reader, kind));
      else {
        const bytes = reader.bytes.subarray(reader.at, fieldEnd);
        put(message, field, kind === "bytes" ? bytes : decoder.decode(bytes));
      }
    }
    if (reader.at > fieldEnd) throw cutShort();
    reader.at = fieldEnd;
  }
  if (reader.at > end) throw cutShort();
  return message;
}

function put(message: JsonObject, [name, , label, oneof]: Fields[number], value: unknown): void {
  if (label === "list") (message[name] as unknown[]).push(value);
  else if (oneof) message[oneof] = { case: name, value };
  else message[name] = value;
}

/** Listing an object's numbered members is slow, and would be done for each streamed delta. */
const listed = new Map<Fields, Fields[number][]>();

function emptyMessage(fields: Fields): JsonObject {
  const message: JsonObject = {};
  if (!listed.has(fields)) listed.set(fields, Object.values(fields));
  for (const [name, kind, label, oneof] of listed.get(fields) ?? []) {
    if (oneof) message[oneof] ??= { case: undefined };
    else if (label === "list") message[name] = [];
    else if (!label && typeof kind !== "object") message[name] = kind === "bytes" ? new Uint8Array() : kind;
  }
  return message;
}

function isNumeric(kind: Kind): boolean {
  return typeof kind !== "string" && typeof kind !== "object";
}

function varintOf(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...varintOf(Math.floor(value / 128))];
}

function readNumber(reader: Reader): number {
  let value = 0;
  for (let scale = 1; ; scale *= 128) {
    const byte = reader.bytes[reader.at++];
    if (byte === undefined) throw cutShort();
    value += (byte & 127) * scale;
    if (byte < 128) return value;
  }
}

function readScalar(reader: Reader, kind: Kind | undefined): unknown {
  const start = reader.at;
  const value = readNumber(reader);
  if (typeof kind !== "bigint") return kind === false ? value > 0 : value;
  const whole = reader.bytes.subarray(start, reader.at).reduceRight((sum, byte) => sum * 128n + BigInt(byte & 127), 0n);
  return BigInt.asIntN(64, whole);
}

function cutShort(): Error {
  return new Error("the message was cut");
}
