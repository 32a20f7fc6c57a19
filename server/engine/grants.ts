import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { type Grant, GrantScope } from "../../gen/ts/sidecall/v1/approval_pb.js";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { scopesOf } from "../../sdk/timeline/calls.js";
import { InvalidValue } from "../refusal.js";
import type { Change } from "./change.js";
import type { SessionState } from "./state.js";
import { agentNameOf } from "./state.js";

// "Always allow". A session's grants are in its head. A user's are in a table, which the caller has read.

type Call = Pick<ToolCall, "name" | "terms">;

/** A subagent's calls always ask, so none of them offers a grant or is covered by one. */
export function termsIn({ identity }: SessionState, terms: ToolCall["terms"]): ToolCall["terms"] {
  return terms && identity?.parent ? { ...terms, rememberable: false } : terms;
}

/** What a grant must be for, to cover this call. */
export function subjectOf(state: SessionState, { name, terms }: Call): Pick<Grant, "agent" | "tool" | "covers"> {
  return { agent: agentNameOf(state), tool: terms?.turnGrant || name, covers: terms?.covers ?? "" };
}

/** The grant that lets a call go ahead unasked. */
export function coveringGrant(state: SessionState, call: Call, userGrants: readonly Grant[]): Grant | undefined {
  const { agent, tool, covers } = subjectOf(state, call);
  // A person has allowed what they ask for themselves, and not what happens while they are away.
  if (!state.control.begunByPerson) return undefined;
  return [...state.control.grants, ...userGrants].find(
    (each) =>
      each.agent === agent && each.tool === tool && each.covers === covers && scopesOf(call.terms).includes(each.scope),
  );
}

export function addGrant(change: Change, grant: Grant, userGrants: readonly Grant[]): void {
  const held = grant.scope === GrantScope.USER ? userGrants : change.state.control.grants;
  if (held.some(({ id }) => id === grant.id)) return;
  if (held.length >= limits.grants) {
    throw new InvalidValue(`remember would pass the limit of ${limits.grants} grants. Revoke one first.`);
  }
  const made = { ...grant, createTime: timestampFromMs(change.now) };
  if (grant.scope === GrantScope.USER) change.userGrant = made;
  else change.setControl({ grants: [...held, made] });
}

export function revokeSessionGrant(change: Change, id: string): void {
  const { grants } = change.state.control;
  if (grants.some((grant) => grant.id === id)) change.setControl({ grants: grants.filter((grant) => grant.id !== id) });
}

/** What the person allowed for one request ends with it, and whatever follows is not theirs until it is marked so. */
export function endPersonsTurn(change: Change): void {
  const grants = change.state.control.grants.filter(({ scope }) => scope !== GrantScope.TURN);
  change.setControl({ begunByPerson: false, grants });
}
