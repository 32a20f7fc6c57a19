import type { Parts } from "../files/office.js";

/** The user sends what they see, and Mammoth would read hidden text like any other. */
export function dropHiddenText(parts: Parts): void {
  const hiddenStyles = hiddenStylesIn(parts.get("word/styles.xml") ?? "");
  for (const [path, xml] of parts) {
    let isInHiddenParagraph = false;
    const shown = xml.split(/(?=<w:[pr][ >])|(?<=<\/w:r>)/).filter((piece) => {
      const hasHidden = (style: string): boolean => hiddenStyles.has(settingOf(style, piece));
      if (/^<w:p[ >]/.test(piece)) isInHiddenParagraph = hasHidden("pStyle");
      if (!/^<w:r[ >]/.test(piece) || !piece.endsWith("</w:r>")) return true;
      // In Word, a character style that hides undoes a paragraph style that does.
      return !(hides(piece) ?? hasHidden("rStyle") !== isInHiddenParagraph);
    });
    parts.set(path, shown.join(""));
  }
}

function hiddenStylesIn(xml: string): Set<string | undefined> {
  const hidden = new Set<string | undefined>();
  const heirs = new Map<string | undefined, string[]>();
  for (const style of xml.split("<w:style ").slice(1)) {
    const id = /w:styleId="([^"]*)"/.exec(style)?.[1] ?? "";
    const base = settingOf("basedOn", style);
    const own = hides(style);
    if (own) hidden.add(id);
    if (own !== undefined) continue;
    if (!heirs.has(base)) heirs.set(base, []);
    heirs.get(base)?.push(id);
  }
  // The loop also visits what it adds.
  for (const id of hidden) for (const heir of heirs.get(id) ?? []) hidden.add(heir);
  return hidden;
}

/** Undefined if the formatting does not say. */
function hides(xml: string): boolean | undefined {
  const found = /<w:vanish(?: w:val="(\w+)")? ?\/>/.exec(current(xml));
  return found ? ["1", "true", "on"].includes(found[1] ?? "on") : undefined;
}

const settingOf = (element: string, xml: string): string | undefined =>
  new RegExp(`<w:${element} w:val="([^"]*)"`).exec(current(xml))?.[1];

/** A tracked change also keeps the formatting that it replaced. */
const current = (xml: string): string => xml.split(/<w:[pr]PrChange/, 1)[0] as string;
