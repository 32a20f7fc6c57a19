import type { Settings } from "./settings.js";

/** White or black, whichever can be read on the accent. */
const onColor = (color: string): string => `oklch(from ${color} clamp(0,(.65 - l)*1e3,1) 0 0)`;

/** The element that the chat lives in. Of the page's styles, only `--sc-*` and the colour scheme get through it. */
export function createHost({ color, position }: Settings): ShadowRoot {
  const host = document.createElement("sidecall-chat");
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(
    ":host{all:initial!important;display:contents!important;color-scheme:inherit!important;--sc-z-index:2147483000}",
  );
  root.adoptedStyleSheets = [sheet];
  if (color && CSS.supports("color", color)) {
    host.style.setProperty("--sc-accent", color);
    host.style.setProperty("--sc-on-accent", CSS.supports("color", onColor(color)) ? onColor(color) : "#fff");
  }
  if (position?.endsWith("left")) host.style.setProperty("--sc-inset-inline", "var(--sc-inset,20px) auto");
  return root;
}
