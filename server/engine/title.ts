import { parseMarkdown } from "../../sdk/markdown/parse.js";
import type { MarkdownNode } from "../../sdk/markdown/tree.js";
import type { Change } from "./change.js";

const automaticLength = 60;

/** Text as one line, with no control characters. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** Names a session after the start of this text, if it has no title or was named after the message that this replaces. */
export function ensureTitle(change: Change, text: string, replaced?: { id: number; text: string }): void {
  const { title, control } = change.state;
  const isOutdated = replaced && (title === titleFrom(replaced.text) || replaced.id <= control.titledTurnId);
  const value = title && !isOutdated ? "" : titleFrom(text);
  if (value) setTitle(change, value, { hasDraftTitle: true });
}

/** With no `origin`, the title is the user's own, and stays. */
export function setTitle(
  change: Change,
  value: string,
  origin?: { hasDraftTitle?: true; titledTurnId?: number },
): void {
  change.emit({ case: "title", value });
  change.setControl({ hasDraftTitle: false, titledTurnId: 0, ...origin });
}

/** Names a session that has no title after the words that this Markdown shows. */
export function ensureTitleFromMarkdown(change: Change, markdown: string): void {
  if (!change.state.title) ensureTitle(change, plainTextOf(markdown));
}

/** The words that the start of this Markdown shows. */
export function plainTextOf(markdown: string): string {
  return wordsOf({ tag: "p", blocks: parseMarkdown(startOf(markdown)).blocks });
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

export function titleFrom(text: string): string {
  const characters = [...oneLine(startOf(text))];
  const start = characters.slice(0, automaticLength).join("");
  return characters.length > automaticLength ? `${start.replace(/ \S{0,20}$/, "")}…` : start;
}
