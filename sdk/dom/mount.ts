import { adoptCss, cssAt } from "./styles.js";

/** What the page may have set around the chat's home, and the modal is likely to lack. */
const theme =
  "accent on-accent background text danger success radius font font-size color-scheme width height inset inset-inline";
const inherited = ["direction", "color-scheme", ...theme.split(" ").map((name) => `--sc-${name}`)];

/** Modals close, submit or move the focus when they hear one of these. */
const fenced = "mousedown click touchstart touchend focusin focusout input change submit cancel";

/**
 * Adds a place for the chat to `box`, which is part of a modal. It is a form, so that no button or field of a widget
 * belongs to a form of the site's that is around it.
 */
export function createMount(box: Element, home: Element): HTMLElement {
  const mount = box.appendChild(home.ownerDocument.createElement("form"));
  Object.assign(mount, { className: "sc-mount", noValidate: true });
  const style = getComputedStyle(home);
  for (const name of inherited) mount.style.setProperty(name, style.getPropertyValue(name));
  for (const css of cssAt(home)) adoptCss(mount, css);

  const stop = (event: Event): void => event.stopPropagation();
  for (const type of fenced.split(" ")) mount.addEventListener(type, stop, { passive: true });
  // Radix counts on hearing the end of each press that begins inside its dialog.
  if (!box.closest("[role$=dialog]")) mount.addEventListener("pointerdown", stop);
  mount.addEventListener("submit", (event) => event.preventDefault());
  // The panel keeps its own keys. These are the bubble's, which is one of the modal's controls.
  mount.addEventListener("keydown", (event) => /^(Tab|Escape)$/.test(event.key) || stop(event));
  return mount;
}
