import { parseMarkdown } from "../../sdk/markdown/parse.js";
import type { MarkdownNode } from "../../sdk/markdown/tree.js";
import type { Change } from "./change.js";

const automaticLength = 60;

/** Text as one line, with no control characters. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** Names a session after the start of this text, if it has no title or was named after the text that this replaces. */
export function ensureTitle(change: Change, text: string, replaced = ""): void {
  const { title } = change.state;
  const value = title && title !== titleFrom(replaced) ? "" : titleFrom(text);
  if (value) change.emit({ case: "title", value });
}

/** Names a session that has no title after the words that this Markdown shows. */
export function ensureTitleFromMarkdown(change: Change, markdown: string): void {
  if (!change.state.title) ensureTitle(change, wordsOf({ tag: "p", blocks: parseMarkdown(startOf(markdown)).blocks }));
}

function wordsOf(node: MarkdownNode): string {
  if (typeof node === "string") return node;
  const { tag, alt, inlines, head = "", blocks = [] } = node;
  const words = alt ?? inlines?.map(wordsOf).join("");
  if (words === undefined) return [head, ...(blocks.flat(2) as MarkdownNode[]), ""].map(wordsOf).join(" ");
  return tag === "th" || tag === "td" ? `${words} ` : words;
}

function startOf(text: string): string {
  return text.trimStart().slice(0, 1_000).toWellFormed();
}

function titleFrom(text: string): string {
  const characters = [...oneLine(startOf(text))];
  const start = characters.slice(0, automaticLength).join("");
  return characters.length > automaticLength ? `${start.replace(/ \S{0,20}$/, "")}…` : start;
}
