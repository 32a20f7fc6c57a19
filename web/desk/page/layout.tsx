import { useEffect } from "react";
import { Link, NavLink, Outlet, useNavigate, useRevalidator } from "react-router";
import { ChatOverlay, useChatState, useFrontendTool, usePageContext, usePageControl } from "sidecall/react";
import { openTicket } from "../contract.js";
import { phrases } from "../phrases.js";
import { useDesk } from "./desk-api.js";

export function Layout() {
  const { settings } = useDesk();
  const navigate = useNavigate();

  usePageContext("teamName", settings.teamName);
  usePageControl({ within: ".desk", navigate });
  useFrontendTool(openTicket, ({ ticketId }) => navigate(`/tickets/${ticketId}`), { scope: "app" });

  // Backend tools change the desk's data, so load it again whenever a call succeeds.
  const { revalidate } = useRevalidator();
  const callsDone = useChatState(
    ({ items }) => items.filter((item) => item.type === "tool" && item.status === "succeeded").length,
  );
  useEffect(() => {
    if (callsDone > 0) revalidate();
  }, [callsDone, revalidate]);

  return (
    <>
      <div className="desk">
        <header>
          <Link to="/" className="brand">
            <img src="/icon.svg" alt="" width="28" height="28" /> Welt Desk
          </Link>
          <nav>
            <NavLink to="/">Tickets</NavLink>
            <NavLink to="/settings">Settings</NavLink>
          </nav>
          <output aria-label="Your status" className="badge" data-tone={settings.away ? "warm" : "good"}>
            {settings.away ? "Away" : "Available"}
          </output>
        </header>
        <main>
          <Outlet />
        </main>
      </div>
      <ChatOverlay
        layout="sidebar"
        title="Desk assistant"
        greeting="I can draft replies with you, make refunds and chase parcels."
        suggestions={phrases.tickets}
        handoff
      />
    </>
  );
}

export function NotFound() {
  return <h1>There is no such page.</h1>;
}
