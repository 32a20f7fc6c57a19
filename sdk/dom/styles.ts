/** It remembers its parts itself, since the embed's bubble and its panel are in different bundles. */
type Sheet = CSSStyleSheet & { sidecall: Set<string> };

/**
 * Adds `css` to the chat's stylesheet in the element's document or shadow root, once.
 * A constructed sheet needs no import from the app, and a strict Content-Security-Policy allows it.
 */
export function adoptCss(element: Element | null, css: string): void {
  const root = element?.getRootNode() as Partial<DocumentOrShadowRoot> | undefined;
  const view = element?.ownerDocument.defaultView;
  if (!view || !root?.adoptedStyleSheets) return;
  let sheet = sheetOf(element);
  if (!sheet) {
    sheet = Object.assign(new view.CSSStyleSheet(), { sidecall: new Set<string>() });
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  }
  if (sheet.sidecall.has(css)) return;
  const whole = [...sheet.sidecall.add(css)].join("");
  // The page's rules for tags are undone by class name. The prefix alone would match styled-components too.
  // Inside Markdown, what has a class or is within code may be the app's own, such as a highlighter's.
  const ours = `${whole.match(/\.sc-[a-z]+/g)}, .sc-markdown :where(:not([class], path, code *, math, math *, svg *))`;
  sheet.replaceSync(`${ours} { all: revert; box-sizing: border-box } ${whole}`);
}

/** All that `adoptCss` has added where this node is. */
export function cssAt(node: Node): string[] {
  return [...(sheetOf(node)?.sidecall ?? [])];
}

function sheetOf(node: Node): Sheet | undefined {
  const root = node.getRootNode() as Partial<DocumentOrShadowRoot>;
  return root.adoptedStyleSheets?.find((sheet): sheet is Sheet => "sidecall" in sheet);
}
