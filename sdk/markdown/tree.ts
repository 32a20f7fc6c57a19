import type { Pages } from "./pages.js";

/** Text, or an element. Text is never markup. */
export type MarkdownNode = string | MarkdownElement;

type BlockTag = "p" | `h${number}` | "hr" | "pre" | "blockquote" | "ul" | "ol" | "li" | "table" | "tr" | "th" | "td";
type InlineTag = "em" | "strong" | "del" | "code" | "br" | "a" | "img" | "input";

/** A block or an inline, named after the HTML element that shows it. Never mutated. */
export interface MarkdownElement {
  tag: BlockTag | InlineTag;
  /** Content that is parsed as a whole: of a paragraph, a heading, a row, a cell or an inline. */
  inlines?: MarkdownNode[];
  /** Content that grows a piece at a time: blocks, list items, body rows or lines of code. */
  blocks?: Pages<MarkdownNode>;
  /** Of a link or an image, as written: pass it through `urls.ts` before use. */
  url?: string;
  title?: string;
  alt?: string;
  /** Of a code block. */
  language?: string;
  /** Of an ordered list, unless it is 1. */
  start?: number;
  /** Of a list: its items are set apart by blank lines, so their text shows as paragraphs. */
  loose?: boolean;
  /** Of a task's checkbox. */
  checked?: boolean;
  /** Of a table. */
  head?: MarkdownElement;
  /** Of a cell. */
  align?: "left" | "center" | "right";
}
