import { ancestorsOf } from "./tree.js";

/** With any of these, an element takes the screen's place for all that is `position: fixed` inside it. */
const framing = [
  ..."transform translate rotate scale perspective filter backdrop-filter transform-style".split(" "),
  ..."contain container-type content-visibility will-change".split(" "),
];

/** Whether an ancestor would move or clip the layer. */
export function isFramed(layer: Element): boolean {
  return ancestorsOf(layer)
    .slice(1)
    .map((ancestor) => getComputedStyle(ancestor))
    .some((style) => framing.some((name) => !/^(none|normal|auto|visible|flat|)$/.test(style.getPropertyValue(name))));
}

/**
 * Makes the layer cover what a person sees. On a phone that is less than `position: fixed` covers, if the keyboard is
 * up or the page is too wide.
 */
export function fitToScreen(layer: HTMLElement): void {
  const zooms = ancestorsOf(layer).map((each) => Number(getComputedStyle(each).zoom) || 1);
  layer.style.zoom = `${zooms.slice(1).reduce((undone, zoom) => undone / zoom, 1)}`;
  const view = layer.ownerDocument.defaultView?.visualViewport;
  // Someone who has zoomed in wants to move around the panel.
  const isFollowed = view && view.scale < 1.01;
  Object.assign(layer.style, {
    inset: isFollowed ? `${view.offsetTop}px auto auto ${view.offsetLeft}px` : "",
    width: isFollowed ? `${view.width}px` : "",
    height: isFollowed ? `${view.height}px` : "",
  });
  // In a page that runs from right to left, Chrome counts the offset from another edge than `left`.
  if (isFollowed && getComputedStyle(layer.ownerDocument.body).direction === "rtl") {
    layer.style.left = `${2 * view.offsetLeft - layer.getBoundingClientRect().left}px`;
  }
}
