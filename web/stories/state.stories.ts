import type { ToolCallItem } from "sidecall/react";
import { Stage, type Story } from "./stage.js";

export default { title: "Edits to shared state", component: Stage };

function edit(title: string, scope: "session" | "user", change: Partial<ToolCallItem>, undone = false): Story {
  const name = title.toLowerCase();
  const item: ToolCallItem = {
    ...{ type: "tool", id: 2, turnId: 1, callId: "call", name: `edit_${name}`, title, mode: "backend" },
    ...{ effect: "mutating", status: "succeeded", result: undefined, reason: undefined, approved: undefined },
    input: { append: { facts: ["Wears size 42"] } },
    stateCall: { name, scope, readVersion: 0, undone },
    ...change,
  };
  return { args: { item } };
}

export const Editing = edit("Reply", "session", { status: "preparing", input: { set: { body: "Dear B" } } });
export const Edited = edit("Reply", "session", { input: { set: { body: "Dear Bo" } } });
export const Remembered = edit("Memory", "user", {});
export const Undone = edit("Memory", "user", {}, true);
