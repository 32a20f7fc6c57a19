import type { ResumeEntry } from "@ag-ui/core";
import type { DecideApprovalRequest } from "../../../gen/ts/sidecall/v1/session_service_pb.js";
import type { ToolCall } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { isJsonObject, type JsonObject } from "../../../sdk/contract/schema.js";
import { nameOf, wireScopes } from "../../../sdk/contract/wire-names.js";
import { scopesOf } from "../../../sdk/timeline/calls.js";
import { invalid } from "./errors.js";

type Decision = Partial<Pick<DecideApprovalRequest, "approved" | "reason" | "inputJson" | "remember">>;

/** What a front end may answer. AG-UI takes `editedArgs` in it as the sign that a call can be edited. */
export function approvalSchemaOf(call: Pick<ToolCall, "terms"> | undefined) {
  const scopes = scopesOf(call?.terms).map((scope) => nameOf(wireScopes, scope));
  const properties: JsonObject = {
    approved: { type: "boolean" },
    reason: { type: "string" },
    ...(call?.terms?.editable.length && { editedArgs: JSON.parse(call.terms.inputSchemaJson) }),
    ...(scopes.length > 0 && { remember: { type: "string", enum: scopes } }),
  };
  return { type: "object", properties, required: ["approved"], additionalProperties: false };
}

export function decisionOf({ status, payload }: ResumeEntry, call: ToolCall | undefined): Decision {
  if (status === "cancelled") return { approved: false };
  const { approved, reason = "", editedArgs, remember } = payload ?? {};
  const allowed = Object.keys(approvalSchemaOf(call).properties);
  // An edit that was ignored would run what the person has not agreed to.
  if (
    typeof approved !== "boolean" ||
    typeof reason !== "string" ||
    Object.keys(payload).some((name) => !allowed.includes(name)) ||
    (editedArgs !== undefined && !isJsonObject(editedArgs)) ||
    (remember !== undefined && !Object.hasOwn(wireScopes, remember))
  ) {
    throw invalid(`an approval's payload must fit its responseSchema, which has ${allowed.join(", ")}`);
  }
  if (!approved) return { approved, reason };
  // `editedArgs` replaces the input, so a member that it lacks is cleared.
  const cleared = () =>
    Object.fromEntries(Object.keys(JSON.parse(call?.inputJson ?? "{}")).map((name) => [name, null]));
  return {
    approved,
    inputJson: editedArgs && JSON.stringify({ ...cleared(), ...editedArgs }),
    remember: wireScopes[remember as keyof typeof wireScopes],
  };
}
