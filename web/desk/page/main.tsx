import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { createBrowserRouter, Link, RouterProvider } from "react-router";
import { ChatOverlayProvider, createChatOverlay, defineToolCard, type LinkProps } from "sidecall/react";
import { refund } from "../contract.js";
import { headers, loadDesk } from "./desk-api.js";
import { Layout, NotFound } from "./layout.js";
import { RefundCard } from "./refund-card.js";
import { SettingsPage, saveSettings } from "./settings-page.js";
import { sendReply, TicketPage } from "./ticket-page.js";
import { TicketsPage } from "./tickets-page.js";

const overlay = createChatOverlay({
  agent: "desk",
  headers: () => headers,
  toolCards: [defineToolCard(refund, RefundCard)],
});

function ChatLink({ href, ...rest }: LinkProps) {
  return <Link to={href} reloadDocument={href.startsWith("/downloads/")} {...rest} />;
}

const router = createBrowserRouter([
  {
    id: "desk",
    loader: loadDesk,
    Component: Layout,
    HydrateFallback: () => null,
    children: [
      { index: true, Component: TicketsPage },
      { path: "tickets/:id", Component: TicketPage, action: sendReply },
      { path: "settings", Component: SettingsPage, action: saveSettings },
      { path: "*", Component: NotFound },
    ],
  },
]);

createRoot(document.getElementById("app") as HTMLElement).render(
  <StrictMode>
    <ChatOverlayProvider overlay={overlay} components={{ Link: ChatLink }}>
      <RouterProvider router={router} />
    </ChatOverlayProvider>
  </StrictMode>,
);
