import type { ToolCallItem } from "sidecall/react";
import { Stage, type Story } from "./stage.js";

export default { title: "Background calls", component: Stage };

const exporting: ToolCallItem = {
  type: "tool",
  id: 2,
  turnId: 1,
  callId: "call",
  name: "orders.export",
  title: "Export orders",
  mode: "backend",
  effect: "read-only",
  status: "executing",
  outlasts: true,
  input: {},
  result: undefined,
  reason: undefined,
  approved: undefined,
};

function call(change: Partial<ToolCallItem>): Story {
  return { args: { item: { ...exporting, ...change } } };
}

const refund = { name: "refund", title: "Refund", outlasts: undefined, awaitsAnswer: true } as const;

export const Started = call({});
export const WithProgress = call({ progress: { share: 0.4, text: "400 of 1,000" } });
export const Cancelled = call({ status: "cancelled" });
export const Reminder = call({ summary: "Call the cobbler", dueTime: new Date(2020, 2, 14, 9).getTime() });
export const WaitingForAnAnswer = call(refund);
export const CutOffWhileWaiting = call({ ...refund, status: "outcome-unknown" });
