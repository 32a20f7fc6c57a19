import { type DescField, type DescMessage, fromJson, type JsonValue, toJson } from "@bufbuild/protobuf";
import type { Path } from "@bufbuild/protobuf/reflect";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isJsonObject, type StandardSchema } from "../contract/schema.js";
import { isNullValue, registryOf, scalarKindOf, specialNameOf, type ValueType, valueTypeOf } from "./descriptors.js";
import { jsonSchemaOfMessage } from "./json-schema.js";
import { validatorOf } from "./rules.js";

export interface MessageSchemaOptions {
  /** The file whose imports give the types that an Any may hold. */
  scope: DescMessage["file"];
  /**
   * Refuse fields that the message lacks. Right for a model, whose misspelling would otherwise become a
   * default; wrong for a client, which may be newer than the server.
   */
  strict?: boolean;
}

/**
 * Checks a message's ProtoJSON against its types and its protovalidate rules. What it gives is canonical:
 * JSON names, enums by name, 64-bit integers as strings, and every field without presence filled in.
 */
export function messageSchema<Given, Checked>(
  message: DescMessage,
  { scope, strict = false }: MessageSchemaOptions,
): StandardSchema<Given, Checked> {
  function validate(value: unknown): StandardSchemaV1.Result<Checked> {
    const registry = registryOf(scope);
    const nothing = specialNameOf(message) === "Value" ? null : {};
    try {
      const json = screen(valueTypeOf({ message }), value ?? nothing, strict, []);
      const parsed = fromJson(message, json as JsonValue, { registry });
      const { error, violations } = validatorOf(scope).validate(message, parsed);
      if (violations)
        return { issues: violations.map((each) => ({ path: jsonPath(each.field), message: each.message })) };
      if (error) return { issues: [{ message: error.message }] };
      return { value: toJson(message, parsed, { registry, alwaysEmitImplicit: true }) as Checked };
    } catch (error) {
      return { issues: [{ message: (error as Error).message, path: (error as { path?: string[] }).path }] };
    }
  }
  const describe = (): Record<string, unknown> => jsonSchemaOfMessage(message);
  return {
    "~standard": { version: 1, vendor: "sidecall", validate, jsonSchema: { input: describe, output: describe } },
  };
}

/**
 * Refuses what ProtoJSON would take but the generated types cannot hold, and drops unknown fields. The
 * parser's own option for those would also turn an enum's misspelt name into its default.
 */
function screen(type: ValueType, value: unknown, strict: boolean, path: string[]): unknown {
  const refuse = (problem: string): never => {
    throw Object.assign(new Error(problem), { path });
  };
  if (type.message) {
    if (specialNameOf(type.message) || !isJsonObject(value)) return value;
    const { fields } = type.message;
    const members = Object.entries(value).flatMap(([key, member]) => {
      const field = fields.find(({ jsonName, name }) => key === jsonName || key === name);
      if (!field && strict) refuse(`there is no field ${JSON.stringify(key)}`);
      return field ? [[key, screenField(field, member, strict, [...path, key])]] : [];
    });
    return Object.fromEntries(members);
  }
  if (type.enum) {
    const isKnown = type.enum.values.some(({ name, number }) => value === name || value === number);
    if (isKnown || value === null || isNullValue(type.enum)) return value;
    return refuse(`must be one of ${type.enum.values.map(({ name }) => name).join(", ")}`);
  }
  const kind = scalarKindOf(type.scalar);
  // Such a number has already lost digits, and an id that is nearly right is another id.
  if (kind === "int64" && typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    refuse("must be a string, at this size");
  if (kind === "float" && typeof value === "string" && !Number.isFinite(Number(value)))
    refuse("must be a finite number");
  return value;
}

function screenField(field: DescField, value: unknown, strict: boolean, path: string[]): unknown {
  const type = valueTypeOf(field);
  if (field.fieldKind === "list" && Array.isArray(value)) {
    return value.map((element, index) => screen(type, element, strict, [...path, `${index}`]));
  }
  if (field.fieldKind === "map" && isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, screen(type, each, strict, [...path, key])]),
    );
  }
  return field.fieldKind === "list" || field.fieldKind === "map" ? value : screen(type, value, strict, path);
}

function jsonPath(path: Path): string[] {
  return path.map((step) => {
    if (step.kind === "list_sub") return `${step.index}`;
    if (step.kind === "map_sub") return `${step.key}`;
    return step.kind === "field" ? step.jsonName : step.name;
  });
}
