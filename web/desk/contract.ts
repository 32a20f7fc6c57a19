// What the desk's server and page agree on.
import { defineState, defineTool } from "sidecall";
import * as z from "zod";

export const drafts = defineState({
  name: "drafts",
  title: "Draft reply",
  description: "The reply that is being written for each ticket, by the ticket's id. The user sends it.",
  schema: z.record(z.string(), z.string()),
  initial: {},
  modelWrites: true,
});

export const memory = defineState({
  name: "memory",
  description: "How the user likes to work. Add a fact when they tell you something that will matter again.",
  schema: z.object({ facts: z.array(z.string().max(200)).max(50) }),
  initial: { facts: [] },
  scope: "user",
  modelWrites: true,
});

const ticketId = z.number().int().meta({ title: "Ticket" });

export const listTickets = defineTool({
  name: "tickets.list",
  title: "Look up tickets",
  description: "List all tickets, with their messages, payments and refunds.",
  mode: "backend",
  effect: "read-only",
});

export const openTicket = defineTool({
  name: "ticket.open",
  description: "Show a ticket to the user, with its draft reply.",
  input: z.object({ ticketId }),
  summary: ({ ticketId }) => `Open ticket ${ticketId}`,
  approval: false,
});

export const tagTicket = defineTool({
  name: "ticket.tag",
  title: "Tag a ticket",
  description: "Add a tag to a ticket.",
  mode: "backend",
  input: z.object({ ticketId, tag: z.string().min(1).max(20) }),
  summary: ({ ticketId, tag }) => `Tag ticket ${ticketId} as ${tag}`,
  remember: ({ tag }) => tag,
  idempotent: true,
});

export const refund = defineTool({
  name: "ticket.refund",
  title: "Refund",
  description: "Pay money back to a ticket's customer.",
  mode: "backend",
  input: z.object({
    ticketId,
    amount: z.number().int().positive().max(500).meta({ description: "In whole dollars." }),
    reason: z.string().max(100),
  }),
  output: z.object({ receipt: z.string() }),
  summary: ({ ticketId, amount }) => `Refund $${amount} on ticket ${ticketId}`,
  editable: ["amount"],
  showResult: true,
  idempotent: true,
});

export const exportTickets = defineTool({
  name: "tickets.export",
  title: "Export tickets",
  description: "Export all tickets as a CSV file. It takes a while, and the result is a link to give the user.",
  mode: "backend",
  effect: "read-only",
  background: true,
});

export const traceParcel = defineTool({
  name: "parcel.trace",
  title: "Trace the parcel",
  description: "Ask the carrier where a ticket's parcel is. The answer comes later.",
  mode: "backend",
  effect: "read-only",
  input: z.object({ ticketId }),
  output: z.object({ report: z.string() }),
  summary: ({ ticketId }) => `Trace the parcel of ticket ${ticketId}`,
  background: true,
});
