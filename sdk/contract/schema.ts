import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";

/** A plain JSON Schema. Annotate it, as in `JsonSchema<{ sku: string }>`, to give it a type. */
export interface JsonSchema<Value = unknown> {
  readonly [keyword: string]: unknown;
  readonly "~standard"?: undefined;
  /** Carries the type. Never set. */
  readonly "~value"?: Value;
}

/** A Standard Schema that can describe itself as JSON Schema, such as one from Zod, Valibot or ArkType. */
export interface StandardSchema<Input = unknown, Output = unknown> {
  readonly "~standard": StandardSchemaV1.Props<Input, Output> &
    StandardJSONSchemaV1.Props<Input, Output> & {
      /** Sidecall's own addition. The server calls it before each `validate`, which it may cut off for taking too long. */
      readonly compile?: () => void;
    };
}

/** A schema, typed by the value that it gives once defaults are filled in. */
export type SchemaGiving<Value> = StandardSchema<unknown, Value> | JsonSchema<Value>;

/** A schema, typed by the value that it accepts. */
export type SchemaTaking<Value> = StandardSchema<Value, unknown> | JsonSchema<Value>;

export type Schema = SchemaGiving<unknown>;

export type JsonObject = Record<string, unknown>;

/** The JSON Schema of what `schema` accepts. */
export function jsonSchemaOf(schema: Schema): JsonSchema {
  return schema["~standard"] ? schema["~standard"].jsonSchema.input({ target: "draft-2020-12" }) : schema;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
