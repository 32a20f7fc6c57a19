import { userOf } from "../access/identity.js";
import type { AgentContext, StepContext } from "../agents/agent.js";
import type { SessionState } from "../engine/state.js";

/** What the agent's functions are told of a session. */
export function contextOf(state: SessionState, metadataJson = state.control.messageMetadataJson): AgentContext {
  return { user: userOf(state), sessionId: state.id, metadata: JSON.parse(metadataJson || "{}") };
}

export function stepContextOf(state: SessionState): StepContext {
  return { ...contextOf(state), step: state.control.stepsInRun };
}
