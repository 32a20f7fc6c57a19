import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { ChatOverlay, ChatOverlayProvider, createChatOverlay, defineWidget } from "sidecall/react";
import { visitorToken } from "../../demo/stored.js";
import { productCarousel } from "../generated/welt/v1/assistant_sidecall_page.js";
import { Carousel } from "./carousel.js";
import { Shop } from "./shop.js";

const token = visitorToken();

const overlay = createChatOverlay({
  agent: "shop",
  widgets: [defineWidget(productCarousel, Carousel)],
  headers: () => ({ authorization: `Bearer ${token}` }),
});

createRoot(document.getElementById("app") as HTMLElement).render(
  <StrictMode>
    <ChatOverlayProvider overlay={overlay}>
      <Shop />
      <ChatOverlay
        title="Welt assistant"
        greeting="Hello! Ask me about boots, your cart or your orders."
        suggestions={[
          "Find me some boots",
          "Where is my order?",
          "How do I care for leather?",
          "Which size fits me?",
          "Export my orders",
          "Remind me to order laces in 10 seconds",
        ]}
        handoff
      />
    </ChatOverlayProvider>
  </StrictMode>,
);
