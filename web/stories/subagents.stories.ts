import type { ToolCallItem } from "sidecall/react";
import { Stage, type Story } from "./stage.js";

export default { title: "Subagents", component: Stage };

const billing: ToolCallItem = {
  type: "tool",
  id: 2,
  turnId: 1,
  callId: "call",
  name: "billing",
  title: "Billing specialist",
  mode: "backend",
  effect: "mutating",
  status: "executing",
  input: { message: "Was invoice 1042 charged twice?" },
  result: undefined,
  reason: undefined,
  approved: undefined,
};
const child = { callItemId: billing.id, agent: "billing", title: billing.title };
const lookUp = { ...billing, id: 4, child, name: "invoices.list", title: "Look up invoices", input: {} };

function working(status: ToolCallItem["status"]): Story {
  const says = { type: "reasoning", turnId: 1, child, status: "complete" } as const;
  const activity = [
    { ...says, id: 3, text: "I will look at the invoices." },
    { ...lookUp, status: "succeeded" as const },
    { ...says, id: 5, text: "Invoice **1042** was charged twice." },
  ];
  return { args: { item: { ...billing, status, activity } } };
}

export const Working = working("executing");
export const Answered = working("succeeded");
export const AsksForApproval: Story = {
  args: { item: { ...lookUp, title: "Refund", status: "awaiting-approval", input: { invoice: 1042, amount: 25 } } },
};
