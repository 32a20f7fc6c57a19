import { defineState } from "sidecall";
import { z } from "zod";
import { wireFromEdit } from "../../sdk/state/edits-between.js";
import { editFromWire } from "../../sdk/timeline/edits.js";

export const reply = defineState({
  name: "reply",
  description: "The reply to the customer.",
  schema: z.object({ subject: z.string().trim().max(40), body: z.string() }),
  initial: { subject: "", body: "" },
  modelWrites: true,
});

export const memory = defineState({
  name: "memory",
  description: "What to remember about the user.",
  schema: z.object({ facts: z.array(z.string()) }),
  initial: { facts: [] },
  scope: "user",
  modelWrites: true,
});

/** Reads and writes one state through the generated client. `where` has a session's id or key, or neither. */
export function stateAt(rpc, { name }, where = {}) {
  const read = async () => (await rpc.getState({ name, ...where })).state;
  return {
    read,
    value: async () => JSON.parse((await read()).valueJson),
    write: async (edits, more = {}) =>
      (await rpc.updateState({ name, ...where, edits: edits.map(wireFromEdit), ...more })).state,
  };
}

/** The edits of each patch in a session's export. */
export function patchesIn(records) {
  return records.flatMap(({ events }) =>
    events.flatMap(({ kind }) => (kind.case === "state" ? [kind.value.edits.map((edit) => editFromWire(edit))] : [])),
  );
}
