import type { OwnToolCardProps } from "sidecall/react";
import type { refund } from "../contract.js";
import { balanceOf } from "../tickets.js";
import { useDesk } from "./desk-api.js";

/** Shows what the model did not write, such as who is paid, around the built-in editor and buttons. */
export function RefundCard({ status, input, result, editor, buttons, card }: OwnToolCardProps<typeof refund>) {
  const ticket = useDesk().tickets.find(({ id }) => id === input.ticketId);
  if (!ticket || !(result || status === "awaiting-approval")) return card;
  return (
    <section className="refund" aria-label={`Refund on ticket ${ticket.id}`}>
      <strong>{result ? `Refunded $${input.amount} to ${ticket.customer}` : `Refund ${ticket.customer}?`}</strong>
      <p className="muted">
        Ticket {ticket.id} · {input.reason} · {result ? `Receipt ${result.receipt}` : `Up to $${balanceOf(ticket)}`}
      </p>
      {editor}
      {buttons}
    </section>
  );
}
