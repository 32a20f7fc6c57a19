import type { JsonObject } from "../../sdk/contract/schema.js";
import { userOf } from "../access/identity.js";
import type { AgentContext, StepContext } from "../agents/agent.js";
import type { SessionState } from "../engine/state.js";
import { parseExact } from "../exact-json.js";

/** What the agent's functions are told of a session. */
export function contextOf(state: SessionState, metadataJson = state.control.messageMetadataJson): AgentContext {
  const parentSessionId = state.identity?.parent?.sessionId;
  const metadata = parseExact(metadataJson || "{}") as JsonObject;
  return { user: userOf(state), sessionId: state.id, ...(parentSessionId && { parentSessionId }), metadata };
}

export function stepContextOf(state: SessionState): StepContext {
  return { ...contextOf(state), step: state.control.stepsInRun };
}
