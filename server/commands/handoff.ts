import { Code } from "@connectrpc/connect";
import {
  type CancelHandoffRequest,
  HandoffOrigin,
  type RequestHandoffRequest,
} from "../../gen/ts/sidecall/v1/handoff_pb.js";
import { ownedSession } from "../access/identity.js";
import { awaitOperator, cancelWait } from "../engine/handoff.js";
import { Refusal } from "../refusal.js";
import { checkId } from "./checks.js";
import { type Caller, type Runtime, runCommand } from "./command.js";
import { sessionFor } from "./session-keys.js";

// The user's side of a handoff. Each counts as a message, since one calls on staff and the other may wake the model.

export async function requestHandoff(runtime: Runtime, caller: Caller, request: RequestHandoffRequest) {
  checkId("request_id", request.requestId);
  const state = await sessionFor(runtime, caller, request, request.sessionKey || request.requestId);
  const { cursor } = await runCommand(runtime, caller, state, request, async ({ toolbox }) => {
    const [offer] = (await toolbox(undefined)).offered.flatMap(({ tool }) => tool?.handoff ?? []);
    if (!offer) throw new Refusal("this agent has no handoff tool for this user", Code.FailedPrecondition);
    await runtime.limiter.take("messagesPerMinute", caller.user);
    return (change) => awaitOperator(change, { origin: HandoffOrigin.USER, reason: "", waitMs: offer.waitMs });
  });
  return { sessionId: state.id, cursor };
}

export async function cancelHandoff(runtime: Runtime, caller: Caller, request: CancelHandoffRequest) {
  const state = await ownedSession(runtime.journal, request.sessionId, caller.user);
  return runCommand(runtime, caller, state, request, async () => {
    await runtime.limiter.take("messagesPerMinute", caller.user);
    return cancelWait;
  });
}
