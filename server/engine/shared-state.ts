import { create } from "@bufbuild/protobuf";
import type { StoredItem } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type StateUndo, StateUndoSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type SharedState, type StatePatch, StatePatchSchema, StateScope } from "../../gen/ts/sidecall/v1/state_pb.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import { editsBetween, wireFromEdit } from "../../sdk/state/edits-between.js";
import { merge } from "../../sdk/state/merge.js";
import { changedMembers, pick } from "../../sdk/state/values.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { applyEdits, editFromWire } from "../../sdk/timeline/edits.js";
import { stateNamed } from "../../sdk/timeline/states.js";
import type { Change } from "./change.js";
import { eraseLaterIfEmpty } from "./chores.js";
import { phaseOf, type SessionState } from "./state.js";

export type PatchFields = Partial<Pick<StatePatch, "writeId" | "typedMembers" | "replacedJson" | "undoes">>;

/** Typing keeps a session from retention, but need not move it in its user's list with each word. */
const activeAgainMs = 60 * 60_000;

export function patchTo(state: SharedState, value: JsonObject, fields: PatchFields = {}): StatePatch {
  const { name, scope, version, valueJson } = state;
  const before: JsonObject = JSON.parse(valueJson);
  // The log does not have the initial value.
  const edits = editsBetween(version === 0 ? undefined : before, value).map(wireFromEdit);
  const change = { edits, changedMembers: changedMembers(before, value) };
  return create(StatePatchSchema, { name, scope, version: version + 1, ...change, ...fields });
}

/** A memory is stored with its user, so a session hears only that it has changed. */
export function putPatch(change: Change, patch: StatePatch, itemId = 0): void {
  const { name, scope, version, undoes } = patch;
  change.emit({ case: "state", value: scope === StateScope.USER ? { name, scope, version, undoes } : patch }, itemId);
  eraseLaterIfEmpty(change);
  const isStale = phaseOf(change.state) === "live" && change.now - change.state.control.activeTime > activeAgainMs;
  if (isStale) change.setControl({ activeTime: change.now });
}

/** In a parent: tells its page of the memories that a subagent has written to. */
export function followMemories(change: Change, child: SessionState): void {
  for (const { name, scope, version } of child.states ?? []) {
    const known = stateNamed(change.state.states, name);
    if (scope !== StateScope.USER || known?.valueJson || version <= (known?.version ?? 0)) continue;
    putPatch(change, create(StatePatchSchema, { name, scope, version }));
  }
}

export function undoOf(before: JsonObject, after: JsonObject): StateUndo {
  const members = changedMembers(before, after);
  const left = pick(after, members);
  const edits = editsBetween(left, pick(before, members)).map(wireFromEdit);
  return create(StateUndoSchema, { afterJson: JSON.stringify(left), edits });
}

/** The value without that edit, and with all that has been written since. */
export function undone(value: JsonObject, { afterJson, edits }: StateUndo): JsonObject {
  const after = JSON.parse(afterJson);
  const before = applyEdits(
    after,
    edits.map((edit) => editFromWire(edit)),
  );
  return merge(after, value, before);
}

/** The edits that these calls have made to the session's states. A memory stays, as any other effect outside it does. */
export function undosIn({ states }: SessionState, calls: readonly StoredItem[]): Map<SharedState, StateUndo[]> {
  const undos = new Map<SharedState, StateUndo[]>();
  for (const { item, details } of calls) {
    const call = item && callOf(item)?.stateCall;
    const state =
      call?.undone === false && call.scope === StateScope.SESSION ? stateNamed(states, call.name) : undefined;
    if (state?.valueJson && details?.stateUndo) undos.set(state, [...(undos.get(state) ?? []), details.stateUndo]);
  }
  return undos;
}
