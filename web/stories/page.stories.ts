import type { ToolCallItem } from "sidecall/react";
import { Stage, type Story } from "./stage.js";

export default { title: "Page control", component: Stage };

// In an app, the page writes the summary.
const clicking: ToolCallItem = {
  type: "tool",
  id: 2,
  turnId: 1,
  callId: "call",
  name: "page.click",
  title: "Click",
  summary: "Click “Remove” (Chelsea boot)",
  mode: "frontend",
  effect: "mutating",
  status: "awaiting-approval",
  input: { ref: "k2f7" },
  terms: { schema: {}, editable: [], remember: ["turn"] },
  result: undefined,
  reason: undefined,
  approved: undefined,
};

function call(change: Partial<ToolCallItem>): Story {
  return { args: { item: { ...clicking, ...change } } };
}

export const Click = call({});
export const Submit = call({
  summary: "Submit the form with “Pay now”",
  terms: { schema: {}, editable: [], remember: [] },
});
export const Done = call({ status: "succeeded", approved: true });
