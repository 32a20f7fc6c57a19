import { Code } from "@connectrpc/connect";
import { identityOf, mayUse, ownedSession, type Principal, sessionIdFor } from "../access/identity.js";
import { phaseOf, type SessionState } from "../engine/state.js";
import { InvalidValue, Refusal } from "../refusal.js";
import { checkId, quoted } from "./checks.js";
import type { Caller, Runtime } from "./command.js";

/** The agent that a request means, and the id of the user's session with it under this key. */
export function findByKey({ agents }: Runtime, user: Principal, given: string, key: string) {
  checkId("session_key", key);
  const names = [...agents.keys()].filter((name) => mayUse(user, name));
  const agent = given || (names.length === 1 ? names[0] : undefined);
  if (names.length === 0) throw new InvalidValue("none of the agents that you may use exists");
  if (agent === undefined) throw new InvalidValue("agent is required, since this server has several");
  if (!names.includes(agent)) throw new InvalidValue(`agent ${quoted(agent)} does not exist`);
  return { agent, sessionId: sessionIdFor(user, agent, key) };
}

/** The session that a request names, or else the one under `key`. Nothing is stored for a new one until a message is. */
export async function sessionFor(
  runtime: Runtime,
  { user }: Caller,
  request: { sessionId: string; agent: string },
  key: string,
): Promise<SessionState> {
  if (request.sessionId) {
    const state = await ownedSession(runtime.journal, request.sessionId, user);
    if (!request.agent || request.agent === state.identity?.agent) return state;
    throw new InvalidValue(`agent ${quoted(request.agent)} is not this session's agent`);
  }
  const { agent, sessionId } = findByKey(runtime, user, request.agent, key);
  const state = await runtime.journal.read(sessionId);
  if (phaseOf(state) === "deleted")
    throw new Refusal("the session under this session_key was deleted: use another key", Code.NotFound);
  if (state.identity) return state;
  await runtime.limiter.admit(user);
  return { ...state, identity: identityOf(user, agent) };
}
