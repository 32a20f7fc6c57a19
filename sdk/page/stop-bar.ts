import { createLayer } from "../dom/layer.js";
import { adoptCss } from "../dom/styles.js";
import type { PageWords } from "./words.js";

const css = `
.sc-stopbar {
  position: fixed; inset: 12px 12px auto; display: flex; align-items: center; gap: 12px; width: fit-content; margin: 0 auto;
  padding: 6px 6px 6px 14px; border-radius: var(--sc-radius, 12px); box-shadow: 0 2px 6px #0001, 0 8px 24px #0003;
  background: var(--sc-accent, #1f2430); color: var(--sc-on-accent, #fff); pointer-events: auto;
  font: var(--sc-font-size, 14px)/1.5 var(--sc-font, system-ui, sans-serif);
}
.sc-stopbar > button {
  padding: 6px 14px; border: 1px solid; border-radius: 8px; background: none; color: inherit; font: inherit; cursor: pointer;
}
`;

/** Says that the assistant is at work, above the page and its modals. Gives the function that takes that away. */
export function showStopBar(words: PageWords, stop: () => void): () => void {
  const home = document.body.appendChild(document.createElement("div"));
  const layer = createLayer(home);
  layer.element.style.zIndex = "var(--sc-z-index, 2147483000)";
  const bar = Object.assign(document.createElement("div"), { className: "sc-stopbar", role: "status" });
  const button = Object.assign(document.createElement("button"), { textContent: words.stop, onclick: stop });
  bar.append(words.working, button);
  // The page's styles stay outside it.
  layer.element.attachShadow({ mode: "open" }).append(bar);
  adoptCss(bar, css);
  return () => {
    layer.remove();
    home.remove();
  };
}
