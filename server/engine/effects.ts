import { create } from "@bufbuild/protobuf";
import { type Effect, EffectSchema } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import { StateScope } from "../../gen/ts/sidecall/v1/state_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState, ToolEffect } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { startOf } from "./text.js";

// A model that had forgotten a call would make it again. So calls that may have changed something outlast their items.

const listedEffects = 100;
const inputLength = 200;

export function mayHaveActed(item: Item): boolean {
  const call = callOf(item);
  if (!call || item.stepId === 0 || item.state !== ItemState.COMPLETE) return false;
  // An edit to the session's own state goes back with its call.
  if (call.stateCall?.scope === StateScope.SESSION) return false;
  const ran = [ToolCallState.SUCCEEDED, ToolCallState.FAILED, ToolCallState.OUTCOME_UNKNOWN].includes(call.state);
  // Cancelling undoes a reminder, but not the work of any other call that has left its run.
  const wentOn = call.dueTime ? call.state === ToolCallState.EXECUTING : call.background || call.deferred;
  return (ran || wentOn) && call.effect !== ToolEffect.READ_ONLY;
}

export function effectsOf(items: readonly Item[], removedBeforeId = 0): Effect[] {
  return items.filter(mayHaveActed).map((item) => {
    const { name, state, inputJson = "" } = callOf(item) ?? {};
    return create(EffectSchema, {
      itemId: item.id,
      name,
      state,
      input: inputStartOf(inputJson),
      count: 1,
      removedBeforeId,
    });
  });
}

export function inputStartOf(inputJson: string): string {
  return startOf(inputJson, inputLength);
}

/** Keeps the latest as they are, and counts the rest by tool and outcome. */
export function boundEffects(effects: readonly Effect[], listed = listedEffects): Effect[] {
  const split = Math.max(0, effects.length - listed);
  const counts = new Map<string, Effect>();
  for (const { name, state, count, removedBeforeId } of effects.slice(0, split)) {
    const key = `${name} ${state} ${removedBeforeId > 0}`;
    const counted = counts.get(key) ?? create(EffectSchema, { name, state, removedBeforeId });
    counts.set(key, { ...counted, count: counted.count + count });
  }
  return [...counts.values(), ...effects.slice(split)];
}
