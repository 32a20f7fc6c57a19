import { create, type DescMessage, fromJson, type JsonValue, toJson } from "@bufbuild/protobuf";
import type { Path } from "@bufbuild/protobuf/reflect";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { StandardSchema } from "../contract/schema.js";
import { isLeftOut, type Use } from "./behavior.js";
import { cleanJson } from "./clean-json.js";
import { registryOf, removeFields, specialNameOf, valueTypeOf } from "./descriptors.js";
import { jsonSchemaOfMessage } from "./json-schema.js";
import { validatorOf } from "./rules.js";

export interface MessageSchemaOptions {
  /** The file whose imports give the types that an Any may hold. */
  scope: DescMessage["file"];
  use: Use;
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
  { scope, use, strict = false }: MessageSchemaOptions,
): StandardSchema<Given, Checked> {
  function validate(value: unknown): StandardSchemaV1.Result<Checked> {
    const registry = registryOf(scope);
    const nothing = specialNameOf(message) === "Value" ? null : {};
    try {
      const json = cleanJson(valueTypeOf({ message }), value ?? nothing, { use, strict, registry }, []);
      const parsed = fromJson(message, json as JsonValue, { registry });
      const { error, violations } = validatorOf(scope).validate(message, parsed);
      if (error && !violations) return { issues: [{ message: error.message }] };
      // Nobody could keep the rules of a field that is left out.
      const issues = (violations ?? [])
        .filter(({ field }) => !field.some((step) => isOutOfUse(step, use)))
        .map((each) => ({ path: jsonPath(each.field), message: each.message }));
      if (issues.length > 0) return { issues };
      const checked = toJson(message, parsed, { registry, alwaysEmitImplicit: true });
      removeFields(message, checked, registry, (field) => isLeftOut(field, use));
      return { value: checked as Checked };
    } catch (error) {
      return { issues: [{ message: (error as Error).message, path: (error as { path?: string[] }).path }] };
    }
  }
  // protovalidate caches a message's rules while it is still compiling them, so a cut there would lose some for good.
  const compile = (): void => void validatorOf(scope).validate(message, create(message));
  const jsonSchema = {
    input: () => jsonSchemaOfMessage(message, use),
    output: () => jsonSchemaOfMessage(message, use, true),
  };
  return { "~standard": { version: 1, vendor: "sidecall", validate, compile, jsonSchema } };
}

function isOutOfUse(step: Path[number], use: Use): boolean {
  const fields = step.kind === "oneof" ? step.fields : step.kind === "field" ? [step] : [];
  return fields.length > 0 && fields.every((field) => isLeftOut(field, use));
}

function jsonPath(path: Path): string[] {
  return path.map((step) => {
    if (step.kind === "list_sub") return `${step.index}`;
    if (step.kind === "map_sub") return `${step.key}`;
    return step.kind === "field" ? step.jsonName : step.name;
  });
}
