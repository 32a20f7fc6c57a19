import { EventType, type StateDeltaEvent, type StateSnapshotEvent } from "@ag-ui/core";
import * as limits from "../../../../sdk/contract/limits.js";
import { isJsonObject } from "../../../../sdk/contract/schema.js";
import { memberOf } from "../../../../sdk/timeline/edits.js";
import { without } from "../../../agents/json-schema.js";
import { stringifyJson } from "../../../json.js";
import type { StateFact } from "../../../models/state-news.js";
import type { Job } from "../../../runtime/job.js";
import { tooLarge } from "./faults.js";
import { patched } from "./patch.js";
import { createStateEdit } from "./shared-state.js";

/** Where LangGraph's state repeats the request. Sent back, these would only be stale. */
const echoed = ["messages", "tools", "ag-ui", "copilotkit"];

export type AgentState = ReturnType<typeof createAgentState>;

/** AG-UI's `state` over one step: what the agent keeps for itself, and a member for each shared state. */
export function createAgentState(job: Job, keptJson: string, facts: readonly StateFact[]) {
  const kept = JSON.parse(keptJson);
  const shared = Object.fromEntries(facts.map(({ name, value }) => [name, value]));
  const sent: unknown = facts.length > 0 ? { ...(isJsonObject(kept) && kept), ...shared } : kept;
  const edits = new Map(facts.map((fact) => [fact.name, createStateEdit(job, fact)]));
  let value = structuredClone(sent);
  return {
    sent,
    take(event: StateSnapshotEvent | StateDeltaEvent): void {
      value = event.type === EventType.STATE_SNAPSHOT ? event.snapshot : patched("a state", value, event.delta);
      for (const [name, edit] of edits) edit.take(memberOf(value, name) ?? undefined);
    },
    /** Commits the shared states, and gives the rest. `repeatsRequest` is true of an agent that sends snapshots of its messages. */
    async end(repeatsRequest: boolean): Promise<{ stateJson: string; hasChanged: boolean }> {
      const left = [...edits.keys(), ...(repeatsRequest ? echoed : [])];
      const stateJson = stringifyJson(isJsonObject(value) ? without(value, left) : (value ?? {}));
      if (Buffer.byteLength(stateJson) > limits.resultBytes) throw tooLarge("a state", limits.resultBytes);
      let hasChanged = stateJson !== keptJson;
      for (const edit of edits.values()) if (await edit.commit()) hasChanged = true;
      return { stateJson, hasChanged };
    },
  };
}
