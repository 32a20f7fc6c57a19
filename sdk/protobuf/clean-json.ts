import type { DescField, DescMessage, Registry } from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence } from "@bufbuild/protobuf/wkt";
import { isJsonObject, type JsonObject } from "../contract/schema.js";
import { isLeftOut, shapeOf, type Use } from "./behavior.js";
import { isNullValue, packedTypeOf, scalarKindOf, specialNameOf, type ValueType, valueTypeOf } from "./descriptors.js";

interface CleanOptions {
  use: Use;
  /** Refuse unknown fields, instead of dropping them. */
  strict: boolean;
  registry: Registry;
}

/**
 * Refuses what the ProtoJSON parser would quietly turn into another value, and drops unknown fields. The
 * parser's own option for those would also turn an enum's misspelt name into its default. Fields that are marked
 * REQUIRED are checked here too, since only the JSON tells a 0 from a number that was left out.
 */
export function cleanJson(type: ValueType, value: unknown, how: CleanOptions, path: string[]): unknown {
  const problem = value === null ? undefined : problemOf(type, value);
  if (problem) throw Object.assign(new Error(problem), { path });
  if (!type.message || !isJsonObject(value)) return value;
  const special = specialNameOf(type.message);
  if (special !== "Any") return special ? value : cleanMessage(type.message, value, how, path);
  const { "@type": url, ...members } = value;
  const packed = packedTypeOf(value, how.registry);
  if (!packed) return value;
  const inner = valueTypeOf({ message: packed });
  const isWrapped = !inner.message || specialNameOf(packed);
  const cleaned = isWrapped
    ? { value: cleanJson(inner, members.value, how, path) }
    : cleanMessage(packed, members, how, path);
  return { "@type": url, ...cleaned };
}

function problemOf(type: ValueType, value: unknown): string | false {
  if (type.message) {
    const day = specialNameOf(type.message) === "Timestamp" && /^\d{4}-\d\d-\d\d/.exec(String(value))?.[0];
    return Boolean(day) && !new Date(`${day}`).toJSON()?.startsWith(`${day}`) && `there is no such day as ${day}`;
  }
  if (type.enum) {
    const isKnown =
      isNullValue(type.enum) || type.enum.values.some(({ name, number }) => value === name || value === number);
    return !isKnown && `must be one of ${type.enum.values.map(({ name }) => name).join(", ")}`;
  }
  const kind = scalarKindOf(type.scalar);
  if (typeof value === "string" && kind.startsWith("int"))
    return !/^-?\d+$/.test(value) && "must be an integer in decimal digits";
  if (typeof value === "string" && kind === "float")
    return !Number.isFinite(Number(value)) && "must be a finite number";
  // Such a number has already lost digits, and an id that is nearly right is another id.
  return kind === "int64" && Math.abs(Number(value)) > Number.MAX_SAFE_INTEGER && "must be a string, at this size";
}

function cleanMessage(message: DescMessage, value: JsonObject, how: CleanOptions, path: string[]): JsonObject {
  const members = Object.entries(value).flatMap(([key, member]) => {
    const field = message.fields.find(({ jsonName, name }) => key === jsonName || key === name);
    if (!field && how.strict) throw Object.assign(new Error(`there is no field ${JSON.stringify(key)}`), { path });
    return field && !isLeftOut(field, how.use) ? [[key, cleanField(field, member, how, [...path, key])]] : [];
  });
  const lacking = shapeOf(message, how.use).marked.filter(
    (fields) => !fields.some((field) => isGiven(field, value, how)),
  );
  if (lacking.length === 0) return Object.fromEntries(members);
  const names = lacking.map((fields) => fields.map(({ jsonName }) => jsonName).join(" or "));
  throw Object.assign(new Error(`${names.join(", ")} ${names.length > 1 ? "are" : "is"} required`), { path });
}

function isGiven(field: DescField, holder: JsonObject, { strict }: CleanOptions): boolean {
  const own = (key: string): unknown => (Object.hasOwn(holder, key) ? holder[key] : undefined);
  const value = own(field.jsonName) ?? own(field.name) ?? undefined;
  if (field.presence !== FeatureSet_FieldPresence.IMPLICIT) return value !== undefined;
  if (field.fieldKind === "list" || field.fieldKind === "map") return Object.keys(value ?? {}).length > 0;
  const zero = field.enum?.values[0]?.name;
  if (zero?.endsWith("UNSPECIFIED")) return Boolean(value) && value !== zero;
  if (field.scalar && ["string", "bytes"].includes(scalarKindOf(field.scalar))) return Boolean(value);
  // 0 and false are real answers, and a client's ProtoJSON leaves them out.
  return value !== undefined || !strict;
}

function cleanField(field: DescField, value: unknown, how: CleanOptions, path: string[]): unknown {
  const type = valueTypeOf(field);
  if (field.fieldKind === "list" && Array.isArray(value)) {
    return value.map((element, index) => cleanJson(type, element, how, [...path, `${index}`]));
  }
  if (field.fieldKind === "map" && isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, cleanJson(type, each, how, [...path, key])]),
    );
  }
  return field.fieldKind === "list" || field.fieldKind === "map" ? value : cleanJson(type, value, how, path);
}
