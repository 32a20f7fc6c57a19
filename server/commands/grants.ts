import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Grant, ListGrantsRequest, RevokeGrantRequest } from "../../gen/ts/sidecall/v1/approval_pb.js";
import { mayUse, ownedSession } from "../access/identity.js";
import { revokeSessionGrant } from "../engine/grants.js";
import { isUserGrantId, userGrantsOf } from "../runtime/grants.js";
import { ownerOf } from "../store/listings.js";
import { checkId, required } from "./checks.js";
import type { Caller, Runtime } from "./command.js";

export async function listGrants({ store, journal }: Runtime, { user }: Caller, request: ListGrantsRequest) {
  const session = request.sessionId ? await ownedSession(journal, request.sessionId, user) : undefined;
  const timeOf = ({ createTime }: Grant): number => (createTime ? timestampMs(createTime) : 0);
  const grants = [...(await userGrantsOf(store, user)), ...(session?.control.grants ?? [])]
    .filter(({ agent }) => mayUse(user, agent) && agent === (request.agent || agent))
    .sort((one, other) => timeOf(other) - timeOf(one));
  return { grants };
}

/** It counts against no limit, since taking a permission back must always work, and stores nothing unless it has one. */
export async function revokeGrant(runtime: Runtime, caller: Caller, { grantId, sessionId }: RevokeGrantRequest) {
  const { user } = caller;
  const session = sessionId ? await ownedSession(runtime.journal, sessionId, user) : undefined;
  required("grant_id", grantId);
  checkId("grant_id", grantId);
  if (isUserGrantId(grantId)) {
    const grant = (await userGrantsOf(runtime.store, user)).find(({ id }) => id === grantId);
    if (grant && mayUse(user, grant.agent)) await runtime.store.removeGrant(ownerOf(user), grantId);
    return {};
  }
  required("session_id", session);
  await runtime.journal.update(sessionId, (change) => revokeSessionGrant(change, grantId));
  return {};
}
