import { computeAccessibleName } from "dom-accessibility-api";
import { conceals, isOutOfSight, isReadable, isSecretField, labellersOf } from "./privacy.js";

/** Their text is a value, or is never drawn. */
const notText = "select, textarea, canvas, video, audio, object, iframe, noscript";

/** By type and not by class, since a frame's nodes have classes of their own. */
export function isElement(node: Node): node is HTMLElement {
  return node.nodeType === Node.ELEMENT_NODE;
}

/** What is drawn inside an element, through its shadow root and its slots. */
export function childrenOf(element: Element, style: CSSStyleDeclaration): Iterable<Node> {
  if (element.matches(notText) || style.contentVisibility === "hidden") return [];
  if (element.matches("details:not([open])")) return element.querySelectorAll(":scope > summary");
  const assigned = element.localName === "slot" ? (element as HTMLSlotElement).assignedNodes() : [];
  const children = assigned.length > 0 ? assigned : (element.shadowRoot ?? element).childNodes;
  const isInvisible = style.fontSize === "0px";
  return isInvisible ? [...children].filter(isElement) : children;
}

export function isBlock({ localName }: Element, { display }: CSSStyleDeclaration): boolean {
  return localName === "br" || !/^(inline|contents|ruby)/.test(display);
}

/** The words that a person sees in an element, with a line for each block. It stops soon after `limit` characters. */
export function visibleText(root: Element, limit: number): string {
  let text = "";
  function visit(element: Element, style: CSSStyleDeclaration): void {
    const spaces = /^(pre|break)/.test(style.whiteSpace) ? /[^\S\n]+/g : /\s+/g;
    for (const child of childrenOf(element, style)) {
      if (text.length > limit) return;
      if (child.nodeType === Node.TEXT_NODE) text += child.nodeValue?.replace(spaces, " ");
      if (!isElement(child)) continue;
      const inner = getComputedStyle(child);
      const isOtherField = child.isContentEditable && !(root as HTMLElement).isContentEditable;
      if (isOtherField || conceals(child, inner) || isOutOfSight(child, inner)) continue;
      const edge = isBlock(child, inner) ? "\n" : "";
      text += edge;
      visit(child, inner);
      text += edge;
    }
  }
  visit(root, getComputedStyle(root));
  return text.replace(/ *\n\s*/g, "\n").trim();
}

/** The accessible name, made only of what may be read. */
export function accessibleName(root: Element): string {
  const unseen = { getPropertyValue: () => "none" } as unknown as CSSStyleDeclaration;
  // The library leaves out what is not displayed, but follows `aria-labelledby` anywhere. So it is told that whatever
  // must not be read is not displayed, nor any element that is labelled by such a thing.
  const mayRead = (element: Element): boolean => isReadable(element) && (element === root || !isSecretField(element));
  return computeAccessibleName(root, {
    computedStyleSupportsPseudoElements: false,
    getComputedStyle: (element) =>
      [element, ...labellersOf(element)].every(mayRead) ? getComputedStyle(element) : unseen,
  });
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function shorten(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…` : text;
}
