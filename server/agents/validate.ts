import type { StandardSchemaV1 } from "@standard-schema/spec";
import * as limits from "../../sdk/contract/limits.js";
import type { JsonSchema, Schema } from "../../sdk/contract/schema.js";
import { asReason, excess } from "../../sdk/contract/text-size.js";
import type { User } from "../../sdk/contract/tool.js";
import { checkPlain, parseJson, stringifyJson, wellFormedJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { takeTurn } from "../turns.js";
import { createPlainValidator } from "./plain-validator.js";
import { OutOfTime, withinCpuTime } from "./time-limit.js";

type Result = StandardSchemaV1.Result<unknown>;

const plainValidators = new WeakMap<JsonSchema, ReturnType<typeof createPlainValidator>>();
const maxIssues = 10;
/** For a value as large as a client may send. The larger ones of models and backend widgets get more, in proportion. */
const checkMs = 75;
/** In a longer text, finding every fault could take longer than the check may. */
const largeLength = 16 * 1024;

/**
 * Checks JSON text, and gives its value as the schema has it: with defaults filled in and unknown members dropped.
 * Empty text stands for no value. The time that it takes is counted against `user`.
 */
export async function validate(what: string, schema: Schema, json: string, user: User): Promise<unknown> {
  const value = await parseInTurn(what, json, user);
  const ms = checkMs * Math.max(1, json.length / limits.resultBytes);
  const result = await withinCpuTime(ms, user, checkOf(schema, json, value)).catch((error) => {
    if (!(error instanceof OutOfTime)) throw error;
    throw new InvalidValue(`${what} takes too long to check against its schema. Make it shorter or simpler.`);
  });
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

/** The same, from JSON text to JSON text, with a limit on its size. */
export async function validateJson(
  what: string,
  schema: Schema | undefined,
  json: string,
  user: User,
  maxBytes = limits.resultBytes,
): Promise<string> {
  const problem = excess(what, json, maxBytes);
  if (problem) throw new InvalidValue(problem);
  if (schema) return stringifyJson(await validate(what, schema, json, user));
  await parseInTurn(what, json, user);
  // With no schema the text is kept as it is, and so are integers too long for a JavaScript number.
  return json;
}

async function parseInTurn(what: string, json: string, user: User): Promise<unknown> {
  const endTurn = await takeTurn(user);
  try {
    return json === "" ? undefined : parseJson(what, json);
  } finally {
    endTurn();
  }
}

/** Does what must not be cut off, and gives the rest. */
function checkOf(schema: Schema, json: string, value: unknown): () => Result | Promise<Result> {
  if (schema["~standard"]) {
    const standard = schema["~standard"];
    standard.compile?.();
    return () => standard.validate(value);
  }
  if (value === undefined) return () => ({ issues: [{ message: "a value is required" }] });
  const validator = plainValidators.get(schema) ?? createPlainValidator(schema);
  plainValidators.set(schema, validator);
  // The validator throws on half a character in a key.
  const whole = wellFormedJson(json.toWellFormed());
  const checked = whole === json ? value : JSON.parse(whole);
  return () => {
    const issues = validator(checked, json.length > largeLength);
    return issues ? { issues } : { value };
  };
}
