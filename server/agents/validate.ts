import { Validator } from "@cfworker/json-schema";
import type { JsonSchema, Schema } from "../../sdk/contract/schema.js";
import { asReason, excess } from "../../sdk/contract/text-size.js";
import { checkPlain, parseJson, stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";

const validators = new WeakMap<JsonSchema, Validator>();
const maxIssues = 10;

/** Checks a value, and gives it as the schema has it: with defaults filled in and unknown members dropped. */
export async function validate(what: string, schema: Schema, value: unknown): Promise<unknown> {
  const result = schema["~standard"] ? await schema["~standard"].validate(value) : validatePlain(schema, value);
  if (result.issues) {
    const lines = result.issues.slice(0, maxIssues).map(({ path = [], message }) => {
      const where = path.map((segment) => String(typeof segment === "object" ? segment.key : segment)).join(".");
      return where ? `${where}: ${message}` : message;
    });
    throw new InvalidValue(asReason(`${what} is invalid: ${lines.join("; ")}`));
  }
  // The value is stored and sent as JSON, so a transform to anything else would give its reader a wrong type.
  checkPlain(what, result.value);
  return result.value;
}

/** The same, from JSON text to JSON text. Empty text stands for no value. */
export async function validateJson(what: string, schema: Schema | undefined, text: string, maxBytes: number) {
  const problem = excess(what, text, maxBytes);
  if (problem) throw new InvalidValue(problem);
  const value = text === "" ? undefined : parseJson(what, text);
  // With no schema the text is kept as it is, and so are integers too long for a JavaScript number.
  return schema ? stringifyJson(await validate(what, schema, value)) : text;
}

function validatePlain(schema: JsonSchema, value: unknown) {
  if (value === undefined) return { issues: [{ path: [], message: "a value is required" }] };
  // The validator writes into the schema that it is given, and throws on half a character in a key.
  const copyOf = (original: unknown) => JSON.parse(stringifyJson(original));
  const validator = validators.get(schema) ?? new Validator(copyOf(schema), "2020-12", false);
  validators.set(schema, validator);
  const { valid, errors } = validator.validate(copyOf(value));
  if (valid) return { value, issues: undefined };
  const causes = errors.filter(({ keyword }) => !["properties", "items", "$ref", "false"].includes(keyword));
  return {
    issues: (causes.length > 0 ? causes : errors).map(({ instanceLocation, error }) => ({
      path: instanceLocation.split("/").slice(1),
      message: error,
    })),
  };
}
