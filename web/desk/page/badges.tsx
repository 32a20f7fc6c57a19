import { statusOf, type Ticket } from "../tickets.js";

export function Badges({ ticket }: { ticket: Ticket }) {
  const status = statusOf(ticket);
  return (
    <span className="badges">
      <span className="badge" data-tone={status === "Open" ? "warm" : "good"}>
        {status}
      </span>
      {ticket.tags.map((tag) => (
        <span key={tag} className="badge">
          {tag}
        </span>
      ))}
    </span>
  );
}
