import { isDeepStrictEqual } from "node:util";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import * as limits from "../../sdk/contract/limits.js";
import type { JsonSchema, Schema } from "../../sdk/contract/schema.js";
import { asReason, excess } from "../../sdk/contract/text-size.js";
import type { User } from "../../sdk/contract/tool.js";
import { parseExact } from "../exact-json.js";
import { checkPlain, parseJson, stringifyJson, wellFormedJson } from "../json.js";
import { InvalidValue, type Particulars } from "../refusal.js";
import { takeTurn } from "../turns.js";
import { createPlainValidator } from "./plain-validator.js";
import { OutOfTime, withinCpuTime } from "./time-limit.js";

type Result = StandardSchemaV1.Result<unknown>;

const plainValidators = new WeakMap<JsonSchema, ReturnType<typeof createPlainValidator>>();
export const tooManyDigits = "has too many digits to pass as a number";
const maxIssues = 10;
/** For a value as large as a client may send. The larger ones of models and backend widgets get more, in proportion. */
const checkMs = 75;
/** In a longer text, finding every fault could take longer than the check may. */
const largeLength = 16 * 1024;

/**
 * Checks JSON text, and gives its value as the schema has it: with defaults filled in and unknown members dropped.
 * A number that would lose digits is taken as a string, or refused if the schema wants a number.
 * Empty text stands for no value. The time that it takes is counted against `user`.
 */
export async function validate(what: string, schema: Schema, json: string, user: User): Promise<unknown> {
  let long: string | undefined;
  const value = await parseInTurn(what, json, user, (digits) => {
    long ??= digits;
  });
  const ms = checkMs * Math.max(1, json.length / limits.resultBytes);
  const result = await withinCpuTime(ms, user, checkOf(schema, json, value)).catch((error) => {
    if (!(error instanceof OutOfTime)) throw error;
    throw new InvalidValue(`${what} takes too long to check against its schema. Make it shorter or simpler.`);
  });
  if (result.issues) {
    const lines = result.issues.slice(0, maxIssues).map(({ path = [], message }) => {
      const where = path.map(keyOf).join(".");
      return where ? `${where}: ${message}` : message;
    });
    if (long) lines.unshift(`${long.slice(0, 40)} ${tooManyDigits}, so it was read as a string`);
    throw new InvalidValue(
      asReason(`${what} is invalid: ${lines.join("; ")}`),
      undefined,
      particularsOf(result.issues[0]),
    );
  }
  // The value is stored and sent as JSON, so a transform to anything else would give its reader a wrong type.
  checkPlain(what, result.value);
  return result.value;
}

function keyOf(segment: PropertyKey | StandardSchemaV1.PathSegment): string {
  return String(typeof segment === "object" ? segment.key : segment);
}

/** A validator's words are for developers. Only a rule that the app wrote as code, with zod's `refine`, has the app's. */
function particularsOf(issue: (StandardSchemaV1.Issue & { code?: string }) | undefined): Particulars {
  const isOwn = issue?.code === "custom" && issue.message !== "Invalid input";
  return { invalidField: asReason(keyOf(issue?.path?.[0] ?? "")), userMessage: isOwn ? asReason(issue.message) : "" };
}

/** As `validate`, from JSON text to JSON text, with a limit on its size. */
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

/** For a result, which the model reads as text. So a long number may stay, unless the schema changes the value. */
export function validateResult(what: string, schema: Schema | undefined, json: string, user: User): Promise<string> {
  return validateJson(what, schema, json, user).catch(async (error) => {
    if (!(error instanceof InvalidValue && error.message.includes(tooManyDigits))) throw error;
    const rounded = JSON.parse(json);
    const checked = await validateJson(what, schema, JSON.stringify(rounded), user);
    if (!isDeepStrictEqual(JSON.parse(checked), rounded)) throw error;
    return json;
  });
}

async function parseInTurn(
  what: string,
  json: string,
  user: User,
  onLong?: (digits: string) => void,
): Promise<unknown> {
  const endTurn = await takeTurn(user);
  try {
    return json === "" ? undefined : parseJson(what, json, onLong);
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
  const checked = whole === json ? value : parseExact(whole);
  return () => {
    const issues = validator(checked, json.length > largeLength);
    return issues ? { issues } : { value };
  };
}
