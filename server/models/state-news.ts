import { create } from "@bufbuild/protobuf";
import { type StateNews, StateNewsSchema } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import { editsBetween, wireFromEdit } from "../../sdk/state/edits-between.js";
import { applyEdits, editFromWire } from "../../sdk/timeline/edits.js";
import type { Cuts } from "./cuts.js";
import { type HistoryItem, pageChangeIn } from "./history.js";

// The model reads a shared state whole once, and from then on its changes, each where it was first said.

interface Told {
  version: number;
  value: JsonObject;
}

/** A shared state as a step may read it. */
export interface StateFact extends Told {
  name: string;
  description: string;
  sensitive?: boolean;
}

/** What the prompt says of each state, by name. Changes to a value that has been cut from it say nothing. */
export function toldStates(history: readonly HistoryItem[], cuts: Cuts): Map<string, Told> {
  const told = new Map<string, Told>();
  for (const { name, version, edits } of history.flatMap((each) => pageChangeIn(each, cuts)?.states ?? [])) {
    const before = edits[0]?.path === "" ? {} : told.get(name)?.value;
    const read = edits.map((edit) => editFromWire(edit));
    if (before) told.set(name, { version, value: applyEdits(before, read) });
  }
  return told;
}

export function stateNewsOf(history: readonly HistoryItem[], cuts: Cuts, facts: readonly StateFact[]): StateNews[] {
  const told = toldStates(facts.length > 0 ? history : [], cuts);
  return facts.flatMap(({ name, description, version, value, sensitive }) => {
    const known = told.get(name);
    const edits = editsBetween(known?.value, value).map(wireFromEdit);
    if (edits.length === 0) return [];
    return create(StateNewsSchema, {
      name,
      version,
      edits,
      sensitive,
      description: known ? "" : description.toWellFormed(),
    });
  });
}
