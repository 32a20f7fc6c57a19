import { onChatKey } from "./keys.js";
import { layerMoved } from "./layer.js";
import { focusedIn, isWithin, tabStopsIn } from "./tree.js";

/** The media query under which a popup or a sidebar fills the screen. */
export const smallScreen = "(max-width: 520px), (max-height: 420px)";

/** Keeps the focus in a panel that covers the page, where nobody would see it. Gives the function that stops. */
export function trapFocus(panel: HTMLElement): () => void {
  const document = panel.ownerDocument;
  const listening = new AbortController();
  let isReturning = false;

  const stopWrapping = onChatKey(panel, (event) => {
    if (event.key !== "Tab") return;
    const stops = event.shiftKey ? tabStopsIn(panel).reverse() : tabStopsIn(panel);
    const focused = focusedIn(document);
    if (focused !== stops.at(-1) && focused !== panel) return;
    event.preventDefault();
    stops[0]?.focus();
  });

  /** A widget's menu or lightbox may be outside the panel, and yet above it. */
  function isCovered(element: Element): boolean {
    const { x, y, width, height } = element.getBoundingClientRect();
    const top = (panel.getRootNode() as Document | ShadowRoot).elementFromPoint(x + width / 2, y + height / 2);
    return !top || isWithin(top, panel);
  }

  function takeBack(event: Event): void {
    const { relatedTarget } = event as FocusEvent;
    if (isReturning) return;
    queueMicrotask(() => {
      const focused = focusedIn(document);
      if (listening.signal.aborted || !focused || isWithin(focused, panel) || !isCovered(focused)) return;
      isReturning = true;
      (isWithin(relatedTarget as Element, panel) ? (relatedTarget as HTMLElement) : panel).focus();
      isReturning = false;
    });
  }

  // A modal that has taken the focus is covered only once the layer has moved into it.
  for (const type of ["focusin", layerMoved]) {
    document.defaultView?.addEventListener(type, takeBack, { capture: true, signal: listening.signal });
  }
  return () => {
    stopWrapping();
    listening.abort();
  };
}
