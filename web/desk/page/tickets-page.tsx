import { Link } from "react-router";
import { phrases } from "../phrases.js";
import { Asks } from "./asks.js";
import { Badges } from "./badges.js";
import { useDesk } from "./desk-api.js";

export function TicketsPage() {
  return (
    <>
      <h1>Tickets</h1>
      <p className="muted">This support desk is a demo of Sidecall. Its tickets are samples, and no reply leaves it.</p>
      <ul className="card tickets">
        {useDesk().tickets.map((ticket) => (
          <li key={ticket.id}>
            <Link to={`/tickets/${ticket.id}`}>{ticket.subject}</Link>
            <Badges ticket={ticket} />
            <p className="muted">
              #{ticket.id} · {ticket.customer} · {ticket.message}
            </p>
          </li>
        ))}
      </ul>
      <Asks phrases={phrases.tickets} />
    </>
  );
}
