import { createRoot } from "react-dom/client";
import {
  ChatOverlay,
  ChatOverlayProvider,
  createChatOverlay,
  defineWidget,
  useFrontendTool,
  usePageContext,
} from "sidecall/react";
import { count, leave, note, openDialog, pay } from "./contract.js";
import { handlers } from "./handlers.js";

const widget = defineWidget(note, ({ props, status, sendAction }) => (
  <button type="button" disabled={status !== "complete"} onClick={() => sendAction("like", {})}>
    {props.text}
  </button>
));

function Tools() {
  useFrontendTool(count, handlers.count);
  useFrontendTool(pay, handlers.pay);
  useFrontendTool(openDialog, handlers["dialog.open"]);
  useFrontendTool(leave, handlers.leave);
  usePageContext("path", location.pathname);
  return null;
}

createRoot(document.getElementById("app")).render(
  <ChatOverlayProvider overlay={createChatOverlay({ basePrefix: "/assistant", widgets: [widget] })}>
    <Tools />
    <ChatOverlay />
  </ChatOverlayProvider>,
);
