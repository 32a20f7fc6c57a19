import { createLayer, layerMoved } from "../dom/layer.js";
import { isInPage } from "../dom/layouts.js";
import { adoptCss } from "../dom/styles.js";
import { focusedIn, isWithin } from "../dom/tree.js";
import { bubbleCss } from "../react/bubble-css.js";
import type { Settings } from "./settings.js";

export interface Host {
  /** `<sidecall-chat>`. Its own children are the page's widgets, which show through slots. */
  element: HTMLElement;
  /** What the chat is drawn in, inside the shadow root. */
  inside: HTMLElement;
  remove(): void;
}

// Of the page's styles, only `--sc-*`, the direction and the colour scheme get through. Many pages hide `:not(:defined)`.
const css = `
:host { --sc-z-index: 2147483000; display: block !important; visibility: visible !important; opacity: 1 !important }
:host > div { all: initial; display: contents; color-scheme: inherit }
`;

/** Left and right are the same in a right-to-left page. A chat that stands in the page has no side. */
const sideCss = (side: string): string => `
.sc-root:is(.sc-bubble, [data-layout=popup], .sc-trouble) { inset-inline: auto; ${side}: var(--sc-inset, 20px) }
.sc-root[data-layout=sidebar] { inset-inline: auto; ${side}: 0; border-inline-width: 1px; border-${side}: 0 }
`;

/** White or black, whichever can be read on the accent. */
const onColor = (color: string): string => `oklch(from ${color} clamp(0,(.65 - l)*1e3,1) 0 0)`;

/** Puts the chat's element in the page, and keeps it there. A floating chat's is the layer, and so goes into a modal whole. */
export function createHost({ color, position, target, props }: Settings): Host {
  const home = document.createElement("div");
  const parentNow = () =>
    typeof target === "string" ? document.querySelector(target) : target === undefined ? document.body : target;
  parentNow()?.append(home);
  const layer = isInPage(props.layout) ? undefined : createLayer(home, "sidecall-chat");
  const element = layer?.element ?? home.appendChild(document.createElement("sidecall-chat"));
  if (!layer) for (const { style } of [home, element]) style.height = "100%";
  const root = element.attachShadow({ mode: "open" });
  const inside = root.appendChild(document.createElement("div"));
  adoptCss(inside, bubbleCss);
  adoptCss(inside, position ? css + sideCss(position) : css);
  if (color) {
    element.style.setProperty("--sc-accent", color);
    element.style.setProperty("--sc-on-accent", CSS.supports("color", onColor(color)) ? onColor(color) : "#fff");
  }
  // A page that forbids these outside its fields cannot see that the target, in a shadow root, is one.
  for (const type of ["mousedown", "contextmenu"]) {
    inside.addEventListener(
      type,
      (event) => (event.target as Element).matches("textarea, input") && event.stopPropagation(),
    );
  }
  // A custom element says when it comes and goes.
  const stopKeeping = typeof target === "object" ? undefined : keepInPage(home, root, parentNow, target !== undefined);
  return {
    element,
    inside,
    remove() {
      stopKeeping?.();
      layer?.remove();
      home.remove();
    },
  };
}

/**
 * Turbo, htmx and their like replace the body or all that is in it, and later restore a copy, which has no shadow root
 * and does nothing. The chat goes back before the next frame, with its focus. Gives the function that stops that.
 */
function keepInPage(
  home: HTMLElement,
  root: ShadowRoot,
  parentNow: () => Element | null,
  subtree: boolean,
): () => void {
  const element = root.host;
  let focused: HTMLElement | undefined;
  // A removal takes the focus too, and must not count as leaving.
  const noteFocus = (): void =>
    queueMicrotask(() => {
      if (element.isConnected) focused = isWithin(focusedIn(document), element) ? focusedIn(document) : undefined;
    });
  for (const type of ["focusin", "focusout"]) root.addEventListener(type, noteFocus);

  function restore(): void {
    const { documentElement, body } = document;
    for (const parent of [documentElement, body]) if (parent) observer.observe(parent, { childList: true, subtree });
    for (const each of document.querySelectorAll(".sc-embed, sidecall-chat")) {
      if (each !== home && !each.shadowRoot) each.remove();
    }
    const parent = !home.isConnected && parentNow();
    if (!parent) return;
    parent.append(home);
    if (!focusedIn(document)) focused?.focus({ preventScroll: true });
    dispatchEvent(new Event(layerMoved));
  }
  home.classList.add("sc-embed");
  // Turbo's morphing then leaves it where it is.
  home.setAttribute("data-turbo-permanent", "");
  const observer = new MutationObserver(restore);
  restore();
  return () => observer.disconnect();
}
