import { EventType, type StateDeltaEvent, type StateSnapshotEvent } from "@ag-ui/core";
import * as limits from "../../../../sdk/contract/limits.js";
import { isJsonObject } from "../../../../sdk/contract/schema.js";
import { without } from "../../../agents/json-schema.js";
import { stringifyJson } from "../../../json.js";
import { tooLarge } from "./faults.js";
import { patched } from "./patch.js";

/** Where LangGraph's state repeats the request. Sent back, these would only be stale. */
const echoed = ["messages", "tools", "ag-ui", "copilotkit"];

export type AgentState = ReturnType<typeof createAgentState>;

/** AG-UI's `state` over one step. */
export function createAgentState(keptJson: string) {
  const sent: unknown = JSON.parse(keptJson || "{}");
  let value = structuredClone(sent);
  return {
    sent,
    take(event: StateSnapshotEvent | StateDeltaEvent): void {
      value = event.type === EventType.STATE_SNAPSHOT ? event.snapshot : patched("its state", value, event.delta);
    },
    /** What the next step is sent. `repeatsRequest` is true of an agent that sends snapshots of its messages. */
    keptJson(repeatsRequest: boolean): string {
      const json = stringifyJson(repeatsRequest && isJsonObject(value) ? without(value, echoed) : (value ?? {}));
      if (Buffer.byteLength(json) > limits.resultBytes) throw tooLarge("a state", limits.resultBytes);
      return json;
    },
  };
}
