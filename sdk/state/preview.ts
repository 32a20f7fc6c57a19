import type { MemberChange, SharedState } from "../../gen/ts/sidecall/v1/state_pb.js";
import type { ChatItem, ToolCallItem } from "../client/state.js";
import type { JsonObject } from "../contract/schema.js";
import { applyEdits, type Edit, keysOf } from "../timeline/edits.js";
import { editsOfInput } from "./model-edits.js";
import type { Preview } from "./replica.js";

/** The calls that are editing this state, and whose edits it does not have yet. */
export function openEditsOf(items: readonly ChatItem[], { name, writeIds }: SharedState): ToolCallItem[] {
  return items.filter(
    (item): item is ToolCallItem =>
      item.type === "tool" &&
      item.stateCall?.name === name &&
      ["preparing", "requested", "executing"].includes(item.status) &&
      !writeIds.includes(item.callId),
  );
}

/** Nothing has validated these edits, so only those to texts are shown. Each member then keeps its type. */
export function previewOf(calls: readonly ToolCallItem[], { changedMembers }: SharedState): Preview {
  const withCall = (value: JsonObject, call: ToolCallItem): JsonObject => {
    const isShown = (edit: Edit): boolean => {
      if ("find" in edit) return true;
      const [member = ""] = keysOf(edit.path);
      const text = "set" in edit ? edit.set : "append" in edit && edit.append;
      // The server will refuse to overwrite what the model has not read.
      const isRefused = ({ name, version }: MemberChange): boolean =>
        "set" in edit && name === member && version > (call.stateCall?.readVersion ?? 0);
      // A member that is not there yet, as in a record, is taken for an empty text.
      const old = Object.hasOwn(value, member) ? value[member] : "";
      return typeof text === "string" && typeof old === "string" && !changedMembers.some(isRefused);
    };
    try {
      return applyEdits(value, editsOfInput(wholePartOf(call)).filter(isShown));
    } catch {
      // It does not fit, and will go back to the model.
      return value;
    }
  };
  return (value) => calls.reduce(withCall, value);
}

/** Without a replacement whose path or `find` may still be cut short. */
function wholePartOf({ input, status }: ToolCallItem): JsonObject {
  const { replace } = input;
  if (status !== "preparing" || !Array.isArray(replace)) return input;
  return Object.keys(Object(replace.at(-1))).at(-1) === "text" ? input : { ...input, replace: replace.slice(0, -1) };
}
