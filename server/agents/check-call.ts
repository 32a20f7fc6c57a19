import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { create } from "@bufbuild/protobuf";
import { type CallPolicy, CallPolicySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { approvalOf } from "../../sdk/contract/check.js";
import * as limits from "../../sdk/contract/limits.js";
import { type JsonObject, jsonSchemaOf, type Schema } from "../../sdk/contract/schema.js";
import type { Tool, User } from "../../sdk/contract/tool.js";
import type { Verdict } from "../engine/step.js";
import { stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { mapSubschemas, without } from "./json-schema.js";
import { inputOf, type Offer } from "./offer.js";
import { validate, validateJson } from "./validate.js";

export function timeoutOf({ timeoutMs = 60_000 }: Pick<Tool, "timeoutMs">): number {
  return timeoutMs;
}

/** Decides whether a call or a widget that the model wrote may go ahead, and whether a person must agree first. */
export async function checkCall({ tool, schema, declaredByPage }: Offer, input: string, user: User): Promise<Verdict> {
  let json: string;
  try {
    // A tool with no input is streamed as nothing at all.
    json = await validateJson(
      "The input",
      schema,
      input.trim() || "{}",
      user,
      tool ? limits.inputBytes : limits.outputBytes,
    );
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
    inputSchemaHash: schemaHashOf(schema),
  });
  return { json, policy, asks: await asksApproval(tool, json, user) };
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
