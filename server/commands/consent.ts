import { isDeepStrictEqual } from "node:util";
import type { DecideApprovalRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import type { Tool, User } from "../../sdk/contract/tool.js";
import { scopesOf } from "../../sdk/timeline/calls.js";
import type { Screen } from "../access/guards.js";
import { summaryOf, termsOf } from "../agents/consent.js";
import { changesIn, editedInput } from "../agents/edit-input.js";
import type { Decision } from "../engine/calls.js";
import { termsIn } from "../engine/grants.js";
import type { SessionState } from "../engine/state.js";
import { stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { grantFor, userGrantsOf } from "../runtime/grants.js";
import type { Store } from "../store/store.js";

interface ConsentScope {
  state: SessionState;
  call: ToolCall;
  /** As the agent has it now. Undefined if it has gone, or is a page's own. */
  tool: Tool | undefined;
  user: User;
  screen: Screen;
  store: Store;
}

/** Checks what an approval says besides yes, against both the terms that were shown and the tool as it is now. */
export async function checkConsent(
  { inputJson, remember }: DecideApprovalRequest,
  scope: ConsentScope,
): Promise<Pick<Decision, "edit" | "remember">> {
  const edit = inputJson ? await checkEdit(inputJson, scope) : undefined;
  if (!remember) return { edit };
  const { state, tool, user, store } = scope;
  const call = { ...scope.call, ...edit };
  const current = tool && termsOf(tool, call.inputJson);
  if (
    ![call.terms, current].every((terms) => scopesOf(terms).includes(remember)) ||
    current?.covers !== call.terms?.covers
  ) {
    throw new InvalidValue(`remember is not allowed for this call of ${call.name}, or not with that scope`);
  }
  return { edit, remember: { grant: grantFor(state, call, remember), userGrants: await userGrantsOf(store, user) } };
}

async function checkEdit(
  editJson: string,
  { state, call, tool, user, screen }: ConsentScope,
): Promise<Decision["edit"]> {
  const editable = call.terms?.editable.filter((name) => tool?.editable?.includes(name)) ?? [];
  const changesOf = (json: string): JsonObject => changesIn(json, call.inputJson, editable);
  const given = changesOf(editJson);
  if (!tool || Object.keys(given).length === 0) return undefined;
  const screened = await screen({ kind: "tool-input", name: call.name, text: stringifyJson(given), isJson: true });
  const inputJson = await editedInput(tool, call.inputJson, changesOf(screened), user);
  if (isDeepStrictEqual(JSON.parse(inputJson), JSON.parse(call.inputJson))) return undefined;
  return { inputJson, summary: summaryOf(tool, inputJson), terms: termsIn(state, termsOf(tool, inputJson)) };
}
