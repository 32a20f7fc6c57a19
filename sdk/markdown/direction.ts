import { PAGE_SIZE } from "./pages.js";
import { type MarkdownElement, wordsOf } from "./tree.js";

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
/** How much of a text decides, so that a long one costs no more and does not turn round midway. */
const SAMPLE = 2_000;

/** Goes by the share of words, where the browser would go by the first letter. Code and URLs do not count. */
export function directionOf(markdown: string): "rtl" | "ltr" | "auto" {
  const start = markdown.slice(0, SAMPLE);
  if (!RIGHT_TO_LEFT.test(start)) return "auto";
  const words = start.replace(/```[\s\S]*?(?:```|$)|`[^`]*`|https?:\S+/g, "").match(/[\p{L}\p{M}]+/gu) ?? [];
  return words.filter((word) => RIGHT_TO_LEFT.test(word)).length > words.length * 0.4 ? "rtl" : "ltr";
}

/** For a paragraph in a text of both kinds of script, such as a translation. A name or a number alone goes with the text. */
export function directionOfParagraph({ children = [] }: MarkdownElement): "rtl" | "ltr" | undefined {
  const prose = wordsOf(
    children.slice(0, PAGE_SIZE).filter((node) => !(node as MarkdownElement).tag?.match(/code|maths/)),
  );
  const direction = directionOf(prose);
  if (direction === "rtl") return direction;
  return direction === "auto" && /\p{L} \p{L}+ \p{L}/u.test(prose) ? "ltr" : undefined;
}
