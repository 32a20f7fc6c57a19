import { createHash } from "node:crypto";
import { create, fromBinary } from "@bufbuild/protobuf";
import { type Grant, GrantSchema, GrantScope } from "../../gen/ts/sidecall/v1/approval_pb.js";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { User } from "../../sdk/contract/tool.js";
import { scopesOf } from "../../sdk/timeline/calls.js";
import { subjectOf } from "../engine/grants.js";
import type { SessionState } from "../engine/state.js";
import type { Verdict } from "../engine/step.js";
import { ownerOf } from "../store/listings.js";
import type { Store } from "../store/store.js";
import type { Job } from "./job.js";

/** The id follows from what is allowed, so that two sessions which give the same grant at once make one row. */
export function grantFor(state: SessionState, call: ToolCall, scope: GrantScope): Grant {
  const subject = subjectOf(state, call);
  const hash = createHash("sha256").update(JSON.stringify(subject)).digest("hex").slice(0, 32);
  const id = `${GrantScope[scope]?.toLowerCase()}_${hash}`;
  return create(GrantSchema, { id, ...subject, title: subject.tool === call.name ? call.title : "", scope });
}

export function isUserGrantId(id: string): boolean {
  return id.startsWith("user_");
}

/** The grants that all of a user's sessions share, for every agent. */
export async function userGrantsOf(store: Store, user: User): Promise<Grant[]> {
  return (await store.findGrants(ownerOf(user))).map(({ bytes }) => fromBinary(GrantSchema, bytes));
}

/** The table is read only for a call that a grant could cover. */
export async function withUserGrants({ store, context }: Job, verdict: Verdict): Promise<Verdict> {
  if ("error" in verdict || !scopesOf(verdict.terms).includes(GrantScope.USER)) return verdict;
  return { ...verdict, userGrants: await userGrantsOf(store, context.user) };
}
