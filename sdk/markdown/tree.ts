import { itemsOf, type Pages } from "./pages.js";

/** Text, or an element. Text is never markup. */
export type MarkdownNode = string | MarkdownElement;

type BlockTag = "p" | `h${number}` | "hr" | "pre" | "blockquote" | "ul" | "ol" | "li" | "table" | "tr" | "th" | "td";
type InlineTag = "em" | "strong" | "del" | "code" | "br" | "a" | "img" | "input";
/** An `entity` is one whose name is too rare to be known without a download. */
type OwnTag = "maths" | "entity" | "citation" | "footnote-mark" | "footnote";

/** A block or an inline, named after the HTML element that shows it, if one does. Never mutated. */
export interface MarkdownElement {
  tag: BlockTag | InlineTag | OwnTag;
  children?: Pages<MarkdownNode>;
  /** A code block's code, the TeX of maths, an image's description, an entity as written, or a citation's label. */
  text?: string;
  /** Of a link or an image, as written: pass it through `urls.ts` before use. */
  url?: string;
  title?: string;
  /** Of a code block. */
  language?: string;
  /** Of a code block: more of it may come. */
  streaming?: boolean;
  /** Of maths: it stands on a line of its own. */
  display?: boolean;
  /** Of a footnote or its mark, or of an ordered list's first item, unless that is 1. */
  number?: number;
  /** Of a list: its items are set apart by blank lines, so their text shows as paragraphs. */
  loose?: boolean;
  /** Of a task's checkbox. */
  checked?: boolean;
  /** Of a table. */
  head?: MarkdownElement;
  /** Of a cell. */
  align?: "left" | "center" | "right";
}

/** The words that these nodes show, with a space after each block. */
export function wordsOf(nodes: Pages<MarkdownNode> = []): string {
  const words = itemsOf(nodes).map((node) => {
    if (typeof node === "string") return node;
    const { tag, text, head = "", children = [] } = node;
    if (tag === "citation") return "";
    return (text ?? wordsOf([head, ...children])) + (/^(p|h\d|t[hd]|br)$/.test(tag) ? " " : "");
  });
  return words.join("");
}
