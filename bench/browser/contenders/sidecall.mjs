import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { ChatOverlay, ChatOverlayProvider, createChatOverlay, english } from "sidecall/react";

export const selectors = { message: ".sc-item", answer: ".sc-markdown" };

let overlay;
const state = () => overlay.getStore().getState();

export function mount(element, { sessionId }) {
  overlay = createChatOverlay({ sessionId });
  overlay.open();
  createRoot(element).render(createElement(ChatOverlayProvider, { overlay }, createElement(ChatOverlay)));
}

export function hasOlder() {
  return state().hasOlder;
}

/** By the button, so that the page keeps the reader's place as it would for a person. */
export async function loadOlder() {
  const { length } = state().items;
  const button = document.querySelector("[role=log] button");
  if (button.textContent !== english.loadOlder) throw new Error("There is no button for earlier messages.");
  button.click();
  while (state().items.length === length) await new Promise(requestAnimationFrame);
}

export async function ask(question) {
  await overlay.send(question);
  await overlay.whenIdle();
}
