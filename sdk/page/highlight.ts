/**
 * Brings an element into view and rings it, for `ms` or until the function that this gives is called. An animation adds
 * nothing to the page's DOM, follows the element wherever it is, and is allowed by any Content-Security-Policy.
 */
export function highlight(element: Element, ms = Infinity): () => void {
  element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  // The real input of a checkbox that the page draws itself is transparent.
  const drawn = getComputedStyle(element).opacity === "0" ? (element.parentElement ?? element) : element;
  const ring = { outline: "3px solid #d9480f", outlineOffset: "2px", boxShadow: "0 0 0 7px #fff" };
  const animation = drawn.animate([ring, ring], { id: "sidecall", duration: ms });
  return () => animation.cancel();
}

/** As all of the page is, on a phone. */
export function isUnderChat(element: Element): boolean {
  const { x, y, width, height } = element.getBoundingClientRect();
  return Boolean(element.ownerDocument.elementFromPoint(x + width / 2, y + height / 2)?.closest(".sc-layer"));
}
