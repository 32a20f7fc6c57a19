import { isDeepStrictEqual } from "node:util";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isJsonObject, type JsonSchema, type Schema, type StandardSchema } from "../../sdk/contract/schema.js";

/** What the AI SDK's `jsonSchema()` and `zodSchema()` give. */
interface WrappedSchema {
  jsonSchema: unknown;
  validate?(value: unknown): Validation | PromiseLike<Validation>;
}

type Validation = { success: true; value: unknown } | { success: false; error: Error };

/** An agent's `tools` may be a function, which makes its tools again for each step. */
const schemas = new WeakMap<object, Promise<Schema>>();

/** Sidecall's form of any schema that an AI SDK tool may have. */
export function schemaFrom(given: object): Promise<Schema> {
  const known = schemas.get(given);
  if (known) return known;
  const schema = convert(given);
  schemas.set(given, schema);
  schema.catch(() => schemas.delete(given));
  return schema;
}

async function convert(given: object): Promise<Schema> {
  if ("~standard" in given) {
    const { "~standard": standard } = given as StandardSchema;
    return standard.jsonSchema ? (given as StandardSchema) : standardSchema(await describe(given), standard.validate);
  }
  if (typeof given === "function") return convert(given());
  if (!("jsonSchema" in given)) return given as JsonSchema;
  const { jsonSchema, validate } = given as WrappedSchema;
  const described = (await jsonSchema) as JsonSchema;
  if (!validate) return described;
  return standardSchema(described, async (value) => {
    const result = await validate(value);
    return result.success ? { value: result.value } : { issues: issuesOf(result.error) };
  });
}

/** Zod 3 and zod/mini cannot describe themselves. */
async function describe(schema: object): Promise<JsonSchema> {
  // In a `try`, so that bundlers let an app be without the package.
  try {
    const { asSchema } = await import(/* turbopackOptional: true */ "ai");
    return (await asSchema(schema as never).jsonSchema) as JsonSchema;
  } catch (cause) {
    throw new Error(`the package "ai" could not give its schema as JSON Schema: ${(cause as Error).message}`, {
      cause,
    });
  }
}

function standardSchema(described: JsonSchema, validate: StandardSchemaV1.Props["validate"]): StandardSchema {
  const jsonSchema = { input: () => described, output: () => described };
  return { "~standard": { version: 1, vendor: "sidecall", validate, jsonSchema } };
}

function issuesOf(error: Error): readonly StandardSchemaV1.Issue[] {
  return "issues" in error && Array.isArray(error.issues) ? error.issues : [{ message: error.message }];
}

/**
 * For a schema that is applied again when its tool runs, and so may turn a string into a `Date`. What it gives is
 * stored only if that leads to the same value again, so that a card shows the defaults and no transform is done twice.
 */
export function appliedLater(schema: Schema): Schema {
  if (!schema["~standard"]) return schema;
  const known = deferred.get(schema);
  if (known) return known;
  const standard = schema["~standard"];
  async function validate(value: unknown): Promise<StandardSchemaV1.Result<unknown>> {
    const first = await standard.validate(value);
    if (first.issues) return first;
    const stored = asJson(first.value);
    const again = isJsonObject(stored) ? await standard.validate(stored) : undefined;
    return { value: again && !again.issues && isDeepStrictEqual(again.value, first.value) ? stored : value };
  }
  const later = { "~standard": { version: 1, vendor: "sidecall", jsonSchema: standard.jsonSchema, validate } } as const;
  deferred.set(schema, later);
  return later;
}

const deferred = new WeakMap<Schema, Schema>();

function asJson(value: unknown): unknown {
  return JSON.parse(
    JSON.stringify(value, (_, member) => (typeof member === "bigint" ? `${member}` : member)) ?? "null",
  );
}
