import { setTimeout as sleep } from "node:timers/promises";
import {
  agentTool,
  defineAgent,
  handoffTool,
  implement,
  type LanguageModel,
  pageControl,
  reminderTools,
  ToolError,
} from "sidecall/server";
import { createDownloads } from "../demo/downloads.js";
import type { Records } from "../demo/records.js";
import type { Trace } from "./carrier.js";
import * as contract from "./contract.js";
import { createDesks, ticketIn } from "./desks.js";
import { balanceOf, statusOf } from "./tickets.js";

const instructions = `You help a member of Welt's support team, a boot shop's, with their tickets. Act by calling tools,
then answer in one or two sentences. Never ask for approval in words: the tools do that.
To write a reply, open its ticket and edit its draft. Follow what your memory says about the user.
Leave questions about charges to billing. For the settings, which have no tool, use the page.`;

export function createDeskAgents(models: Record<"desk" | "billing", LanguageModel>, records: Records) {
  const desks = createDesks(records);

  const listTickets = implement(contract.listTickets, (_, { user }) => desks.read(user.userId).tickets);

  const tagTicket = implement(contract.tagTicket, ({ ticketId, tag }, { user }) =>
    desks.change(user.userId, (desk) => {
      const { tags } = ticketIn(desk, ticketId);
      if (!tags.includes(tag)) tags.push(tag);
      return { tags };
    }),
  );

  const refund = implement(contract.refund, ({ ticketId, amount }, { user, callId }) =>
    desks.change(user.userId, (desk) => {
      const ticket = ticketIn(desk, ticketId);
      // A call that is tried again after a crash has the same id, and pays nothing more.
      if (!ticket.refunds.some((each) => each.callId === callId)) {
        if (amount > balanceOf(ticket)) throw new ToolError(`Only $${balanceOf(ticket)} is left to refund.`);
        ticket.refunds.push({ callId, amount });
      }
      return { receipt: `R-${ticketId}-${ticket.refunds.findIndex((each) => each.callId === callId) + 1}` };
    }),
  );

  const exportTickets = implement(contract.exportTickets, async (_, { user, progress, signal }) => {
    const { tickets } = desks.read(user.userId);
    const rows = [["Ticket", "Subject", "Status", "Tags"]];
    for (const [index, ticket] of tickets.entries()) {
      progress({ share: index / tickets.length, text: `Ticket ${index + 1} of ${tickets.length}` });
      // Stands in for a slow query.
      await sleep(1_500, undefined, { signal });
      rows.push([String(ticket.id), ticket.subject, statusOf(ticket), ticket.tags.join(" ")]);
    }
    return { url: createDownloads(records).save("tickets.csv", rows) };
  });

  // The call then waits in the database, through any restart, until the carrier settles it.
  const traceParcel = implement(contract.traceParcel, ({ ticketId }, { user, sessionId, callId, defer }) => {
    const { userId, tenantId } = user;
    const { orderId } = ticketIn(desks.read(userId), ticketId);
    records<Trace>("traces").set(callId, { userId, tenantId, sessionId, callId, orderId, stagesDone: 0 });
    return defer();
  });

  return {
    desk: defineAgent({
      model: models.desk,
      instructions,
      state: [contract.drafts, contract.memory],
      maxSteps: 40,
      tools: [
        contract.openTicket,
        listTickets,
        tagTicket,
        refund,
        exportTickets,
        traceParcel,
        agentTool("billing", { title: "Billing", description: "Have billing check a ticket's charges. Give its id." }),
        handoffTool({ title: "Ask for a team lead", waitMs: 120_000 }),
        ...reminderTools(),
        ...pageControl(),
      ],
    }),
    billing: defineAgent({
      model: models.billing,
      instructions: "Check a ticket's payments. Refund a charge that was made twice, and report in one sentence.",
      tools: [listTickets, refund],
    }),
  };
}
