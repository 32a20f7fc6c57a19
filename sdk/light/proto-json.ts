// Between ProtoJSON and the shapes that protobuf-es gives messages, less their `$typeName`.
import type { Shape } from "../../gen/ts/sidecall/v1/session_service_light.js";
import { isJsonObject, type JsonObject } from "../contract/schema.js";

/** Needs no table: ProtoJSON takes enums by number, and a server skips fields that it does not know. */
export function toProtoJson(value: unknown): unknown {
  // JSON can carry half a character, which the server would then refuse.
  if (typeof value === "string") return value.toWellFormed();
  if (value instanceof Uint8Array) return btoa(value.reduce((text, byte) => text + String.fromCharCode(byte), ""));
  if (Array.isArray(value)) return value.map(toProtoJson);
  if (!isJsonObject(value)) return value;
  const json: JsonObject = {};
  for (const [name, member] of Object.entries(value)) {
    if (isJsonObject(member) && "case" in member) json[member.case as string] = toProtoJson(member.value);
    else json[name] = toProtoJson(member);
  }
  return json;
}

/** Fills in what the JSON leaves out, and skips the fields and enum values of a later version. */
export function fromProtoJson(shape: Shape, json: unknown): unknown {
  if (!shape) return json ?? shape;
  if (!Array.isArray(shape)) {
    if (!isJsonObject(json)) return undefined;
    const message: JsonObject = {};
    for (const [name, member] of Object.entries(shape)) {
      // A oneof's fields stand beside the others.
      message[name] = fromProtoJson(member, Array.isArray(member) && member[0] === "oneof" ? json : json[name]);
    }
    return message;
  }
  switch (shape[0]) {
    case "list":
      return ((json ?? []) as unknown[]).map((each) => fromProtoJson(shape[1], each));
    case "enum":
      if (typeof json !== "string") return json ?? 0;
      return shape[1][json] ?? 0;
    case "oneof":
      for (const [name, member] of Object.entries(shape[1])) {
        const value = (json as JsonObject)[name];
        if (value != null) return { case: name, value: fromProtoJson(member, value) };
      }
      return { case: undefined };
    case "bytes":
      return Uint8Array.from(atob((json ?? "") as string), (char) => char.charCodeAt(0));
    case "timestamp":
      return json ? timestampOf(json as string) : undefined;
    default:
      return json ?? undefined;
  }
}

function timestampOf(text: string): { seconds: bigint; nanos: number } {
  const fraction = /\.\d+/.exec(text)?.[0] ?? "";
  return { seconds: BigInt(Date.parse(text.replace(fraction, "")) / 1e3), nanos: Math.round(Number(fraction) * 1e9) };
}
