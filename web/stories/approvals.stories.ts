import type { ToolCallItem } from "sidecall/react";
import { ChatStage, type ChatStory } from "./chat-stage.js";

export default { title: "Approvals", component: ChatStage };

const schema = {
  properties: {
    ticketId: { type: "integer", title: "Ticket" },
    amount: { type: "number", title: "Amount", description: "In euros, up to what was paid." },
  },
  required: ["ticketId", "amount"],
};

const refund: ToolCallItem = {
  type: "tool",
  id: 1,
  turnId: 1,
  callId: "",
  name: "refund",
  title: "Refund",
  mode: "backend",
  effect: "mutating",
  status: "awaiting-approval",
  input: { ticketId: 1042, amount: 40 },
  terms: { schema, editable: [], remember: [] },
  result: undefined,
  reason: undefined,
  approved: undefined,
};

function calls(...changes: Partial<ToolCallItem>[]): ChatStory {
  return { args: { items: changes.map((change, at) => ({ ...refund, id: at + 1, callId: `${at}`, ...change })) } };
}

const summary = "Refund €40 to Ann Lee";
const tag: Partial<ToolCallItem> = {
  title: "Tag ticket",
  summary: "Tag ticket 1042 as urgent",
  input: { ticketId: 1042, tag: "urgent" },
  terms: { schema, editable: [], remember: ["session", "user"], covers: "urgent" },
};
const done = (title: string): Partial<ToolCallItem> => ({ title, status: "succeeded" });

export const FromSchema = calls({});
export const Editable = calls({ summary, terms: { schema, editable: ["amount"], remember: [] } });
export const Rememberable = calls(tag);
export const Several = calls({ summary }, tag);
export const Endings = calls(
  { summary: "Refund €25 to Ann Lee", status: "succeeded", approved: true, decidedBy: "user", proposedInput: {} },
  { ...tag, status: "succeeded", approved: true, decidedBy: "grant" },
  { summary, status: "denied", approved: false, denialReason: "Offer a voucher" },
  { status: "failed", invalid: true, reason: "The input is invalid: amount: Too big" },
);
export const Folded = calls(done("Find customer"), done("Read ticket"), done("Read ticket"), { summary });
export const Grants: ChatStory = {
  args: {
    items: [],
    grants: [
      { id: "1", tool: "ticket.tag", title: "Tag ticket", covers: "urgent", scope: "user" },
      { id: "2", tool: "ticket.close", title: "Close ticket", covers: undefined, scope: "session" },
    ],
  },
};
