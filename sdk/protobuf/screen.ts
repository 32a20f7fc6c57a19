import type { DescField, DescMessage, Registry } from "@bufbuild/protobuf";
import { isJsonObject, type JsonObject } from "../contract/schema.js";
import { isNullValue, scalarKindOf, specialNameOf, type ValueType, valueTypeOf } from "./descriptors.js";

interface Screening {
  /** Refuse unknown fields, instead of dropping them. */
  strict: boolean;
  registry: Registry;
}

/**
 * Refuses what the ProtoJSON parser would quietly turn into another value, and drops unknown fields. The
 * parser's own option for those would also turn an enum's misspelt name into its default.
 */
export function screen(type: ValueType, value: unknown, how: Screening, path: string[]): unknown {
  const problem = value === null ? undefined : problemOf(type, value);
  if (problem) throw Object.assign(new Error(problem), { path });
  if (!type.message || !isJsonObject(value)) return value;
  const special = specialNameOf(type.message);
  if (special !== "Any") return special ? value : screenMessage(type.message, value, how, path);
  const { "@type": url, ...members } = value;
  const packed = how.registry.getMessage(String(url).split("/").pop() ?? "");
  if (!packed) return value;
  const inner = valueTypeOf({ message: packed });
  const isWrapped = !inner.message || specialNameOf(packed);
  const screened = isWrapped
    ? { value: screen(inner, members.value, how, path) }
    : screenMessage(packed, members, how, path);
  return { "@type": url, ...screened };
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

function screenMessage({ fields }: DescMessage, value: JsonObject, how: Screening, path: string[]): JsonObject {
  const members = Object.entries(value).flatMap(([key, member]) => {
    const field = fields.find(({ jsonName, name }) => key === jsonName || key === name);
    if (!field && how.strict) throw Object.assign(new Error(`there is no field ${JSON.stringify(key)}`), { path });
    return field ? [[key, screenField(field, member, how, [...path, key])]] : [];
  });
  return Object.fromEntries(members);
}

function screenField(field: DescField, value: unknown, how: Screening, path: string[]): unknown {
  const type = valueTypeOf(field);
  if (field.fieldKind === "list" && Array.isArray(value)) {
    return value.map((element, index) => screen(type, element, how, [...path, `${index}`]));
  }
  if (field.fieldKind === "map" && isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, screen(type, each, how, [...path, key])]),
    );
  }
  return field.fieldKind === "list" || field.fieldKind === "map" ? value : screen(type, value, how, path);
}
