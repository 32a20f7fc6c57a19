import type { ElicitRequestParams, ElicitResult } from "@modelcontextprotocol/client";
import type { BackendToolContext } from "../../agents/agent.js";

/** Puts a server's request for input to the user. */
export async function elicit(ask: BackendToolContext["ask"], params: ElicitRequestParams): Promise<ElicitResult> {
  // The SDK has cut the schema down to flat fields, with no patterns and no references.
  const { properties = {}, required = [] } = params.mode === "url" ? {} : params.requestedSchema;
  const schema = {
    type: "object",
    properties,
    required: required.filter((name) => Object.hasOwn(properties, name)),
    additionalProperties: false,
  };
  const url = params.mode === "url" ? params.url : undefined;
  const answer = await ask<ElicitResult["content"]>(params.message, schema, { url });
  if (answer.status !== "answered") return { action: answer.status === "denied" ? "decline" : "cancel" };
  return url ? { action: "accept" } : { action: "accept", content: answer.value };
}
