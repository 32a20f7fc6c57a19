import { css } from "./css.js";

/**
 * A ref that gives the element's document or shadow root the overlay's styles, once.
 * A constructed sheet needs no import from the app, and a strict Content-Security-Policy allows it.
 */
export function adoptStyles(element: Element | null): void {
  const root = element?.getRootNode() as Partial<DocumentOrShadowRoot> | undefined;
  const view = element?.ownerDocument.defaultView;
  if (!view || !root?.adoptedStyleSheets || root.adoptedStyleSheets.some((sheet) => "sidecall" in sheet)) return;
  // The page's rules for tags are undone by class name. The prefix alone would match styled-components too.
  // Inside Markdown, what has a class or is within code may be the app's own, such as a highlighter's.
  const reset = `${css.match(/\.sc-[a-z]+/g)},.sc-markdown :where(:not([class],path,code *)){all:revert;box-sizing:border-box}`;
  const sheet = Object.assign(new view.CSSStyleSheet(), { sidecall: true });
  sheet.replaceSync(reset + css);
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
}
