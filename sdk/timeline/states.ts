import type { MemberChange, SharedState, StatePatch } from "../../gen/ts/sidecall/v1/state_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { applyEdits, editFromWire } from "./edits.js";

const keptMembers = 256;
const keptWriteIds = 32;

/** A patch with no edits, as a session gets for a memory, leaves a state with no value as it is. */
export function applyStatePatch(state: SharedState | undefined, patch: StatePatch): SharedState {
  const { valueJson = "", replacedJson = "", typedMembers = [], changedMembers = [], writeIds = [] } = state ?? {};
  const { name, scope, version, writeId } = patch;
  const edits = patch.edits.map((edit) => editFromWire(edit));
  return {
    $typeName: "sidecall.v1.SharedState",
    ...{ name, scope, version, sensitive: state?.sensitive ?? false },
    valueJson: edits.length > 0 ? JSON.stringify(applyEdits(JSON.parse(valueJson || "{}"), edits)) : valueJson,
    replacedJson: patch.replacedJson ?? replacedJson,
    typedMembers: withChanges(typedMembers, patch.typedMembers, version),
    changedMembers: withChanges(changedMembers, patch.changedMembers, version),
    writeIds: writeId ? [...writeIds, writeId].slice(-keptWriteIds) : writeIds,
  };
}

function withChanges(known: MemberChange[], names: string[], version: number): MemberChange[] {
  const added = names.map((name) => ({ $typeName: "sidecall.v1.MemberChange" as const, name, version }));
  return [...known.filter(({ name }) => !names.includes(name)), ...added].slice(-keptMembers);
}

export function stateNamed(states: readonly SharedState[] | undefined, name: string): SharedState | undefined {
  return states?.find((state) => state.name === name);
}

export function withStateCallUndone(item: Item): Item {
  const { content } = item;
  if (content.case !== "toolCall" || !content.value.stateCall) return item;
  const value = { ...content.value, stateCall: { ...content.value.stateCall, undone: true } };
  return { ...item, content: { case: "toolCall", value } };
}
