// Between protobuf's wire format and the shapes that protobuf-es gives messages, less their `$typeName`.
import type { Fields, Kind } from "../../gen/ts/sidecall/v1/session_service_binary.js";
import type { JsonObject } from "../contract/schema.js";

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
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Fills in what the bytes leave out, and skips the fields of a later version. Throws if they are cut short. */
export function fromProtoBinary(fields: Fields, bytes: Uint8Array): JsonObject {
  const message = emptyMessage(fields);
  for (const reader = readerOf(bytes); reader.hasMore(); ) {
    const tag = reader.number();
    const field = fields[tag >>> 3];
    const wireType = tag & 7;
    if (!field) {
      if (wireType === varint) reader.number();
      else reader.take(wireType === delimited ? reader.number() : (fixedLengths[wireType] ?? Infinity));
      continue;
    }
    const [name, kind, label, oneof] = field;
    const put = (value: unknown): void => {
      if (label === "list") (message[name] as unknown[]).push(value);
      else if (oneof) message[oneof] = { case: name, value };
      else message[name] = value;
    };
    if (wireType === varint) {
      put(reader.scalar(kind));
      continue;
    }
    const inner = reader.take(reader.number());
    if (typeof kind === "object") put(fromProtoBinary(kind, inner));
    else if (!isNumeric(kind)) put(kind === "bytes" ? inner : decoder.decode(inner));
    else for (const packed = readerOf(inner); packed.hasMore(); ) put(packed.scalar(kind));
  }
  return message;
}

function emptyMessage(fields: Fields): JsonObject {
  const message: JsonObject = {};
  for (const [name, kind, label, oneof] of Object.values(fields)) {
    if (oneof) message[oneof] = { case: undefined };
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

function readerOf(bytes: Uint8Array) {
  let at = 0;

  function take(length: number): Uint8Array {
    at += length;
    if (at > bytes.length) throw new Error("the message was cut");
    return bytes.subarray(at - length, at);
  }

  function number(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[at++];
      if (byte === undefined) throw new Error("the message was cut");
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  function scalar(kind: Kind): unknown {
    const start = at;
    const value = number();
    if (typeof kind !== "bigint") return kind === false ? value > 0 : value;
    const whole = bytes.subarray(start, at).reduceRight((sum, byte) => sum * 128n + BigInt(byte & 127), 0n);
    return BigInt.asIntN(64, whole);
  }

  return { take, number, scalar, hasMore: (): boolean => at < bytes.length };
}
