import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { create } from "@bufbuild/protobuf";
import { type CallPolicy, CallPolicySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { approvalOf } from "../../sdk/contract/check.js";
import * as limits from "../../sdk/contract/limits.js";
import { type JsonObject, jsonSchemaOf, type Schema } from "../../sdk/contract/schema.js";
import { excess } from "../../sdk/contract/text-size.js";
import type { Tool, User } from "../../sdk/contract/tool.js";
import type { Verdict } from "../engine/step.js";
import { findUnsafeInteger } from "../exact-json.js";
import { parseJson, stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { summaryOf, termsOf } from "./consent.js";
import { mapSubschemas, without } from "./json-schema.js";
import { withOwnNames } from "./member-names.js";
import { withNestedJsonRead } from "./nested-json.js";
import { inputOf, type Offer } from "./offer.js";
import { tooManyDigits, validate, validateJson } from "./validate.js";

export function timeoutOf({ timeoutMs, background }: Pick<Tool, "timeoutMs" | "background">): number {
  return timeoutMs ?? (background ? 24 * 60 * 60_000 : 60_000);
}

/** Decides whether a call or a widget that the model wrote may go ahead, and whether a person must agree first. */
export async function checkCall(offer: Offer, input: string, user: User): Promise<Verdict> {
  const { tool, schema, declaredByPage } = offer;
  let json: string;
  try {
    // A tool with no input is streamed as nothing at all.
    json = await checkInput(offer, withOwnNames(offer.portable, input.trim() || "{}"), user);
  } catch (error) {
    if (error instanceof InvalidValue) return { error: error.message };
    throw error;
  }
  if (!tool) return { json };
  const policy = create(CallPolicySchema, {
    timeoutMs: timeoutOf(tool),
    repeatable: tool.effect === "read-only" || tool.idempotent,
    expireAfterMs: tool.expireAfterMs,
    declaredByPage,
    background: tool.background,
    inputSchemaHash: schemaHashOf(schema),
  });
  const asks = await asksApproval(tool, json, user);
  return { json, policy, asks, summary: summaryOf(tool, json), terms: asks ? termsOf(tool, json) : undefined };
}

async function checkInput({ tool, schema, portable }: Offer, input: string, user: User): Promise<string> {
  const maxBytes = tool ? limits.inputBytes : limits.outputBytes;
  const check = (text: string): Promise<string> => validateJson("The input", schema, text, user, maxBytes);
  const json = await check(input).catch((error) => {
    if (!(error instanceof InvalidValue) || excess("", input, maxBytes)) throw error;
    const given = parseJson("The input", input);
    const read = withNestedJsonRead(portable, given);
    if (isDeepStrictEqual(read, given)) throw error;
    return check(stringifyJson(read));
  });
  if (!json.startsWith("{")) throw new InvalidValue("The input must be an object.");
  // Some providers' packages round a number before it gets here, and so does a schema that makes numbers of strings.
  if (/\d{16}/.test(input) && findUnsafeInteger(JSON.parse(json))) {
    throw new InvalidValue(
      `A value in the input ${tooManyDigits}, so the call did not run. Write it as a string, if the tool takes one.`,
    );
  }
  return json;
}

/** Why a call must not start now that it has waited, perhaps through a deploy. Undefined if it may. */
export async function whyStale(
  tool: Tool,
  inputJson: string,
  user: User,
  policy?: CallPolicy,
): Promise<string | undefined> {
  const schema = inputOf(tool);
  if (policy && schemaHashOf(schema).equals(policy.inputSchemaHash)) return undefined;
  // What was approved is what runs, so the new schema must take it just as it is.
  const taken = await validate("The input", schema, inputJson, user).then(stringifyJson, () => "null");
  if (isDeepStrictEqual(JSON.parse(taken), JSON.parse(inputJson))) return undefined;
  return "The tool has changed since this call was made, so it did not run.";
}

const hashes = new WeakMap<Schema, Buffer>();

function schemaHashOf(schema: Schema): Buffer {
  let hash = hashes.get(schema);
  if (!hash) {
    const rules = JSON.stringify(rulesOf(jsonSchemaOf(schema)));
    hash = createHash("sha256").update(rules).digest().subarray(0, 8);
    hashes.set(schema, hash);
  }
  return hash;
}

/** Less what cannot make a stored input wrong. A default may be new each time, as an id is. */
function rulesOf(schema: JsonObject): JsonObject {
  return mapSubschemas(without(schema, ["description", "default"]), rulesOf);
}

async function asksApproval(tool: Tool, inputJson: string, user: User): Promise<boolean> {
  const rule = approvalOf(tool);
  // A rule that forgets to return still asks.
  return typeof rule === "function" ? (await rule(JSON.parse(inputJson), user)) !== false : rule;
}
