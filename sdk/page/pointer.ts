/**
 * A selector for all that a stylesheet gives a pointing cursor. A computed style misses what has one only while it is
 * hovered, and cannot tell an icon's own cursor from that of the card which it is in.
 */
export function pointerSelector(document: Document): string {
  const selectors = [...document.styleSheets].flatMap(selectorsIn);
  return `:is(${selectors.join(",")})`;
}

function selectorsIn(parent: CSSStyleSheet | CSSGroupingRule): string[] {
  return rulesOf(parent).flatMap((rule) => {
    if (!("selectorText" in rule)) return "cssRules" in rule ? selectorsIn(rule as CSSGroupingRule) : [];
    const { selectorText, style } = rule as CSSStyleRule;
    return style.cursor === "pointer" ? selectorText.replace(/(?<!\\):hover/g, ":where(*)") : [];
  });
}

function rulesOf(parent: CSSStyleSheet | CSSGroupingRule): CSSRule[] {
  try {
    return [...parent.cssRules];
  } catch {
    // Another origin's stylesheet cannot be read.
    return [];
  }
}
