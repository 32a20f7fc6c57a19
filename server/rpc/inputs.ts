import type { SendActionRequest, SendMessageRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { limits } from "../../sdk/contract/limits.js";
import type { User } from "../../sdk/contract/tool.js";
import { identityOf, ownedSession, sessionIdFor } from "../access/identity.js";
import { validateJson } from "../agents/validate.js";
import { submitInput } from "../engine/run.js";
import type { SessionState } from "../engine/state.js";
import { InvalidValue } from "../refusal.js";
import { findItem } from "../runtime/reads.js";
import { checkId, checkSize, quoted, required } from "./checks.js";
import { type Caller, type CommandScope, type Runtime, runCommand } from "./command.js";

// The commands that give the model something new to answer.

export async function sendMessage(runtime: Runtime, caller: Caller, request: SendMessageRequest) {
  const { text, requestId, clientId } = request;
  const state = request.sessionId
    ? await ownedSession(runtime.journal, request.sessionId, caller.user)
    : await firstSession(runtime, caller, request);
  if (request.agent && request.agent !== state.identity?.agent) {
    throw new InvalidValue(`agent ${quoted(request.agent)} is not this session's agent`);
  }
  required("text", text.trim());
  checkSize("text", text, limits.messageBytes);
  const response = await runCommand(runtime, caller, state, request, async (scope) => {
    await checkRequiredTools(scope, request);
    const content = { case: "message", value: { role: Role.USER, text } } as const;
    return (change) => submitInput(change, { content, requestId }, clientId);
  });
  return { ...response, sessionId: state.id };
}

export async function sendAction(runtime: Runtime, caller: Caller, request: SendActionRequest) {
  const { widgetId, name, requestId, clientId } = request;
  const state = await ownedSession(runtime.journal, request.sessionId, caller.user);
  return runCommand(runtime, caller, state, request, async (scope) => {
    const widget = (await findItem(runtime.journal, state, widgetId))?.content;
    if (widget?.case !== "widget") throw new InvalidValue(`widget_id ${widgetId} names no widget in this session`);
    const widgetName = widget.value.name;
    const actions = scope.agent?.widgets?.find((each) => each.name === widgetName)?.actions ?? {};
    if (!Object.hasOwn(actions, name)) throw new InvalidValue(`name ${quoted(name)} is not an action of ${widgetName}`);
    const given = request.payloadJson || "{}";
    const payloadJson = (await validateJson("payload_json", actions[name], given, limits.resultBytes)) || "{}";
    await checkRequiredTools(scope, request);
    const content = { case: "action", value: { widgetId, widgetName, name, payloadJson } } as const;
    return (change) => submitInput(change, { content, requestId }, clientId);
  });
}

/** The agent that a request means, and the id of the user's session with it under this key. */
export function findByKey({ agents }: Runtime, user: User, given: string, key: string) {
  checkId("session_key", key);
  const agent = given || (agents.size === 1 ? [...agents.keys()][0] : undefined);
  if (agent === undefined) throw new InvalidValue("agent is required, since this server has several");
  if (!agents.has(agent)) throw new InvalidValue(`agent ${quoted(agent)} does not exist`);
  return { agent, sessionId: sessionIdFor(user, agent, key) };
}

/** The session that a first message goes to. Nothing is stored for a new one until the message is. */
async function firstSession(runtime: Runtime, { user }: Caller, request: SendMessageRequest): Promise<SessionState> {
  checkId("request_id", request.requestId);
  const { agent, sessionId } = findByKey(runtime, user, request.agent, request.sessionKey || request.requestId);
  return { ...(await runtime.journal.read(sessionId)), identity: identityOf(user, agent) };
}

async function checkRequiredTools(scope: CommandScope, { manifest }: SendMessageRequest | SendActionRequest) {
  const missing = manifest ? (await scope.toolbox(manifest)).missing : [];
  if (missing.length > 0) throw new InvalidValue(`manifest lacks ${missing.join(", ")}, which the agent requires`);
}
