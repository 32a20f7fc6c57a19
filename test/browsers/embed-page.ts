import { handlers } from "./handlers.js";

for (const [name, handler] of Object.entries(handlers)) Sidecall.registerTool(name, handler);
Sidecall.setContext("path", location.pathname);

Sidecall.registerWidget("Note", ({ props, status, sendAction }) =>
  Object.assign(document.createElement("button"), {
    textContent: props.text,
    disabled: status !== "complete",
    onclick: () => sendAction("like", {}),
  }),
);
