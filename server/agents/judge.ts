import { create } from "@bufbuild/protobuf";
import { CallPolicySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { limits } from "../../sdk/contract/limits.js";
import type { Tool, User } from "../../sdk/contract/tool.js";
import type { Verdict } from "../engine/step.js";
import { InvalidValue } from "../refusal.js";
import type { Offer } from "./offer.js";
import { validateJson } from "./validate.js";

const defaultTimeoutMs = 60_000;

/** Decides whether a call or a widget that the model wrote may go ahead, and whether a person must agree first. */
export async function judge({ tool, schema, declaredByPage }: Offer, input: string, user: User): Promise<Verdict> {
  let json: string;
  try {
    // A tool with no input is streamed as nothing at all.
    json = await validateJson("The input", schema, input.trim() || "{}", limits.outputBytes);
  } catch (error) {
    if (error instanceof InvalidValue) return { error: error.message };
    throw error;
  }
  if (!tool) return { json };
  const policy = create(CallPolicySchema, {
    timeoutMs: tool.timeoutMs ?? defaultTimeoutMs,
    repeatable: tool.effect === "read-only" || tool.idempotent,
    expireAfterMs: tool.expireAfterMs,
    declaredByPage,
  });
  return { json, policy, asks: await asksApproval(tool, json, user) };
}

async function asksApproval({ mode, effect, approval }: Tool, inputJson: string, user: User): Promise<boolean> {
  if (mode === "human") return false;
  // Only a plain false waives consent, so a rule that forgets to return still asks.
  if (typeof approval === "function") return (await approval(JSON.parse(inputJson), user)) !== false;
  return approval === undefined ? effect !== "read-only" : approval !== false;
}
