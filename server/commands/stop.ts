import type { StopRunRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { ownedSession } from "../access/identity.js";
import { phaseOf } from "../engine/state.js";
import { endsRun, stop } from "../engine/stop.js";
import { InvalidValue } from "../refusal.js";
import { checkId, required } from "./checks.js";
import { type Caller, type Runtime, runCommand } from "./command.js";
import { sessionFor } from "./session-keys.js";

export async function stopRun(runtime: Runtime, caller: Caller, request: StopRunRequest) {
  const { sessionId, sessionKey, withdrawnRequestIds: ids } = request;
  const state = await (sessionKey
    ? sessionFor(runtime, caller, request, sessionKey)
    : ownedSession(runtime.journal, sessionId, caller.user));
  if (ids.length > limits.withdrawnRequests) {
    throw new InvalidValue(`withdrawn_request_ids has ${ids.length}, over the limit of ${limits.withdrawnRequests}`);
  }
  for (const id of ids) {
    required("each of withdrawn_request_ids", id);
    checkId("each of withdrawn_request_ids", id);
  }
  if (phaseOf(state) === "absent" && ids.length === 0) return { cursor: 0 };
  // No limit may keep a user from stopping the model.
  return runCommand(runtime, { ...caller, isFree: endsRun(state, request) }, state, request, async () => {
    // One that arrives between this and the decision is then a repeat, and so is not refused.
    const arrived = await Promise.all(ids.map((id) => runtime.store.findRequest(state.id, id)));
    const stillToCome = ids.filter((_, index) => arrived[index] === undefined);
    return (change) => stop(change, request, stillToCome);
  });
}
