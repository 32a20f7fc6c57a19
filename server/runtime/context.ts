import type { Mention } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { mentionsFromWire } from "../../sdk/contract/mention.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import { userOf } from "../access/identity.js";
import type { AgentContext, StepContext } from "../agents/agent.js";
import type { SessionState } from "../engine/state.js";
import { parseExact } from "../exact-json.js";

/** What the agent's functions are told of a session, or of a message that is `arriving` in it. */
export function contextOf(
  state: SessionState,
  arriving: { metadataJson?: string; mentions?: Mention[] } = {},
): AgentContext {
  const { metadataJson = state.control.messageMetadataJson, mentions: chosen = state.control.messageMentions } =
    arriving;
  const parentSessionId = state.identity?.parent?.sessionId;
  const metadata = parseExact(metadataJson || "{}") as JsonObject;
  const mentions = mentionsFromWire(chosen, parseExact);
  return { user: userOf(state), sessionId: state.id, ...(parentSessionId && { parentSessionId }), metadata, mentions };
}

export function stepContextOf(state: SessionState): StepContext {
  return { ...contextOf(state), step: state.control.stepsInRun };
}
