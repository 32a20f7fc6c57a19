// Stands in for a model, so that the demo needs no key.
import { type ScriptedReply, type ScriptedTurn, scriptedModel } from "sidecall/testing";
import { callThenSay, endOf, handOver, helpWith, news, remind } from "../demo/script-parts.js";
import { drafts, exportTickets, listTickets, memory, openTicket, refund, tagTicket, traceParcel } from "./contract.js";
import { phrases } from "./phrases.js";
import { changeSettings } from "./script-page.js";
import { balanceOf, type Ticket } from "./tickets.js";

const help = helpWith(Object.values(phrases).flat());

/** What the script knows of each sample ticket. */
const advice: Record<number, { tag: string; reply: string }> = {
  101: {
    tag: "repair",
    reply:
      "A sole should last for years, and we are sorry that this one did not. Send the boots back with the enclosed label, and our workshop will resole them at no cost.",
  },
  102: {
    tag: "delivery",
    reply:
      "Twelve days is far too long, and we are sorry. We are asking the carrier where your parcel is, and will write again as soon as we know.",
  },
  103: {
    tag: "billing",
    reply:
      "You are right: we charged you twice, and we are sorry. The second payment will go back to the same card within five days.",
  },
};

export const deskScript = scriptedModel(
  (turn) => {
    const traced = endOf(turn, traceParcel);
    const report =
      traced && (traced.ok ? `The carrier says: ${Object(traced.value).report}` : "The trace did not finish.");
    const parts = [news(turn, exportTickets), report ?? [], answer(turn) ?? []].flat();
    return parts.length > 0 ? parts : help;
  },
  { delayMs: 25 },
);

export const billingScript = scriptedModel(
  (turn) => {
    const ticket = ticketsIn(turn)?.find(({ id }) => id === ticketIdOf(turn));
    if (!ticket)
      return turn.step === 0 ? ["I will check the payments.", { call: listTickets }] : "There is no such ticket.";
    const amount = balanceOf(ticket) - (ticket.payments[0] ?? 0);
    if (amount <= 0) return `Order ${ticket.orderId} has no double charge to refund.`;
    const result = turn.resultOf(refund);
    if (!result) return { call: refund, input: { ticketId: ticket.id, amount, reason: "Charged twice" } };
    return `Order ${ticket.orderId} was charged twice. ${result.ok ? "The refund is made." : "Nothing was refunded."}`;
  },
  { delayMs: 60 },
);

function answer(turn: ScriptedTurn): ScriptedReply | undefined {
  const { text } = turn;
  const says = (pattern: RegExp): boolean => pattern.test(text.toLowerCase());
  const ticketId = ticketIdOf(turn);
  if (says(/\bremind me\b/)) return remind(text, turn);
  if (says(/^remember\b/)) {
    const fact = text.replace(/^remember\s*(that|to)?\s*/i, "").replace(/^./, (first) => first.toUpperCase());
    return callThenSay(
      turn,
      memory,
      { append: { facts: [fact] } },
      () => "I will keep that in mind, in every conversation.",
    );
  }
  if (says(/\b(lead|person|human)\b/)) return handOver(turn, `A team lead is wanted: ${text}`.slice(0, 200));
  if (says(/\b(away|digest|where)\b/) && !says(/\bparcel\b/)) return changeSettings(turn);
  if (says(/\bexport\b/)) return callThenSay(turn, exportTickets, {}, () => "I have started. Carry on meanwhile.");
  if (says(/\bbilling\b/)) {
    const message = `Check the charges of ticket ${ticketId}.`;
    return callThenSay(turn, "billing", { message }, (report) => `Billing says: ${report}`);
  }
  if (says(/\b(trace|parcel)\b/)) {
    return callThenSay(
      turn,
      traceParcel,
      { ticketId },
      () => "I have asked the carrier, and will tell you what they say.",
    );
  }
  if (says(/\btag\b/)) return tag(turn);
  if (says(/\brefund\b/)) return refundOrder(turn);
  if (says(/\bwarmer\b/)) return warm(turn);
  if (says(/\b(draft|reply)\b/)) return draft(turn);
  if (says(/\bopen\b/)) return callThenSay(turn, openTicket, { ticketId }, () => "Here it is.");
  return undefined;
}

/** The ticket that the message names, or else the one on the screen, or else the first. */
function ticketIdOf({ text, context }: ScriptedTurn): number {
  return Number(text.match(/\bticket #?(\d+)/i)?.[1] ?? Object(context.ticket).id ?? 101);
}

function ticketsIn({ resultOf }: ScriptedTurn): Ticket[] | undefined {
  const result = resultOf(listTickets);
  return result?.ok ? (result.value as Ticket[]) : undefined;
}

function draft(turn: ScriptedTurn): ScriptedReply {
  const ticketId = ticketIdOf(turn);
  const reply = advice[ticketId]?.reply;
  if (!reply) return `There is no ticket ${ticketId}.`;
  const isShown = Object(turn.context.ticket).id === ticketId;
  if (!isShown && turn.step === 0 && turn.has(openTicket)) return { call: openTicket, input: { ticketId } };
  const facts = (turn.state.memory?.facts ?? []) as string[];
  const name = facts.map((fact) => fact.match(/\bsign\b.*?\bas (.+)/i)?.[1]).findLast(Boolean);
  const gap = turn.state.drafts?.[ticketId] ? "\n\n" : "";
  const text = `${gap}Hello,\n\n${reply}\n\n${name ?? turn.context.teamName ?? "Welt support"}`;
  return callThenSay(
    turn,
    drafts,
    { append: { [ticketId]: text } },
    () => "It is in the editor. Change what you like, and send it.",
  );
}

function warm(turn: ScriptedTurn): ScriptedReply {
  const ticketId = ticketIdOf(turn);
  const find = "Hello,\n";
  if (turn.step === 0 && !String(turn.state.drafts?.[ticketId]).includes(find)) {
    return "I can only warm up a draft that starts with a plain “Hello,”. Ask me to draft a reply first.";
  }
  const replace = [{ path: `/${ticketId}`, find, text: "Hello, and thank you for your patience.\n" }];
  return callThenSay(turn, drafts, { replace }, () => "I changed the greeting, and left the rest as it was.");
}

function tag(turn: ScriptedTurn): ScriptedReply {
  const calls = turn.callsOf(tagTicket);
  if (calls.length === 1) return calls[0]?.ok ? "I added the tag." : "I have not added the tag.";
  if (calls.length > 1) return `I added ${calls.filter(({ ok }) => ok).length} of ${calls.length} tags.`;
  const named = turn.text.match(/\bas (\w+)/i)?.[1];
  const ids = /\ball\b/i.test(turn.text) ? Object.keys(advice).map(Number) : [ticketIdOf(turn)];
  return ids.map((ticketId) => ({
    call: tagTicket,
    input: { ticketId, tag: named ?? advice[ticketId]?.tag ?? "other" },
  }));
}

function refundOrder(turn: ScriptedTurn): ScriptedReply {
  const [call] = turn.callsOf(refund);
  if (call?.ok) return `I refunded $${call.input.amount}, with receipt ${Object(call.value).receipt}.`;
  if (call) {
    const reason = String(call.value).match(/^Denied.*?\. (?!The user said no)(.+)/s)?.[1];
    return `I have not refunded it.${reason ? ` You said: “${reason}”` : ""}`;
  }
  const ticket = ticketsIn(turn)?.find(({ id }) => id === ticketIdOf(turn));
  if (!ticket) return turn.step === 0 ? { call: listTickets } : "There is no such ticket.";
  const amount = balanceOf(ticket);
  if (amount === 0) return `Order ${ticket.orderId} is already refunded in full.`;
  return { call: refund, input: { ticketId: ticket.id, amount, reason: ticket.subject } };
}
