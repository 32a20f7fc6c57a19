import { type DescField, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";

// Decoding costs time and memory for each field, and a megabyte holds half a million empty ones. These count fields
// without building anything, and stop once they are past `max`.

const [quote, backslash, comma, brace, bracket] = Buffer.from('"\\,{[');

/** Counts strings, commas and opening brackets, so about three for each member of an object. */
export function countJsonFields(json: Uint8Array, max: number): number {
  const bytes = Buffer.from(json.buffer, json.byteOffset, json.length);
  let count = 0;
  for (let at = 0; at < bytes.length && count <= max; at++) {
    const byte = bytes[at];
    if (byte === quote) at = endOfString(bytes, at + 1);
    if (byte === quote || byte === comma || byte === brace || byte === bracket) count++;
  }
  return count;
}

function endOfString(bytes: Buffer, start: number): number {
  // A file in base64 is one long string with no escapes, which this passes at once.
  const next = bytes.indexOf('"', start);
  if (next === -1) return bytes.length;
  if (bytes[next - 1] !== backslash) return next;
  let at = start;
  while (at < bytes.length && bytes[at] !== quote) at += bytes[at] === backslash ? 2 : 1;
  return at;
}

/** Throws if the bytes are not such a message. */
export function countBinaryFields(message: DescMessage, bytes: Uint8Array, max: number): number {
  const reader = new BinaryReader(bytes);
  let count = 0;
  while (reader.pos < reader.len && count <= max) {
    const [number, wireType] = reader.tag();
    const field = message.fields.find((each) => each.number === number);
    const isPacked = field?.fieldKind === "list" && wireTypeOf(field) !== WireType.LengthDelimited;
    // The decoder reads a known field by its declared type, and so would not read what was counted here.
    const isMistyped = field && wireType !== wireTypeOf(field) && !(isPacked && wireType === WireType.LengthDelimited);
    if (isMistyped || wireType === WireType.StartGroup) throw new Error(`field ${number} has the wrong wire type`);
    count++;
    if (wireType !== WireType.LengthDelimited) reader.skip(wireType, number);
    else if (isPacked || field?.fieldKind === "map") count += reader.bytes().length / 2;
    else if (field?.message) count += countBinaryFields(field.message, reader.bytes(), max - count);
    else reader.bytes();
  }
  return count;
}

function wireTypeOf({ fieldKind, message, scalar }: DescField): WireType {
  if (message || fieldKind === "map") return WireType.LengthDelimited;
  switch (scalar) {
    case ScalarType.STRING:
    case ScalarType.BYTES:
      return WireType.LengthDelimited;
    case ScalarType.DOUBLE:
    case ScalarType.FIXED64:
    case ScalarType.SFIXED64:
      return WireType.Bit64;
    case ScalarType.FLOAT:
    case ScalarType.FIXED32:
    case ScalarType.SFIXED32:
      return WireType.Bit32;
    default:
      return WireType.Varint;
  }
}
