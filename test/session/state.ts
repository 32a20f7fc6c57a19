import { wireFromEdit } from "../../sdk/state/edits-between.js";

export { memory, reply } from "../browser/fixture/states.js";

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
