import { create } from "@bufbuild/protobuf";
import { CallPolicySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { approvalOf } from "../../sdk/contract/check.js";
import * as limits from "../../sdk/contract/limits.js";
import type { Tool, User } from "../../sdk/contract/tool.js";
import type { Verdict } from "../engine/step.js";
import { InvalidValue } from "../refusal.js";
import type { Offer } from "./offer.js";
import { validateJson } from "./validate.js";

export function timeoutOf({ timeoutMs = 60_000 }: Pick<Tool, "timeoutMs">): number {
  return timeoutMs;
}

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
    timeoutMs: timeoutOf(tool),
    repeatable: tool.effect === "read-only" || tool.idempotent,
    expireAfterMs: tool.expireAfterMs,
    declaredByPage,
  });
  return { json, policy, asks: await asksApproval(tool, json, user) };
}

async function asksApproval(tool: Tool, inputJson: string, user: User): Promise<boolean> {
  const rule = approvalOf(tool);
  // A rule that forgets to return still asks.
  return typeof rule === "function" ? (await rule(JSON.parse(inputJson), user)) !== false : rule;
}
