import { parse } from "sugar-high/core";
import { lang, languages } from "sugar-high/lang";

export interface Span {
  text: string;
  /** Absent for what has the colour of the text around it. */
  kind?: string;
}

const coloured = ["keyword", "string", "comment", "class", "property", "entity"];

/** Undefined if the language is not known. */
export function highlight(code: string, language: string): Span[] | undefined {
  const name = lang(language.toLowerCase());
  if (!name || name === "plaintext") return undefined;
  const { lines } = parse(code, languages.find(({ id }) => id === name)?.config);
  const spans: Span[] = [];
  lines.forEach(({ tokens, annotations }, index) => {
    const change = annotations.find((annotation) => /diff-(add|remove)/.test(annotation));
    for (const { type, value } of [...tokens, { type: "break", value: index < lines.length - 1 ? "\n" : "" }]) {
      const kind = change ?? (coloured.includes(type) ? type : undefined);
      const last = spans.at(-1);
      if (last && last.kind === kind) last.text += value;
      else spans.push({ text: value, kind });
    }
  });
  // A colour is never worth a lost character.
  return spans.map(({ text }) => text).join("") === code ? spans : undefined;
}
