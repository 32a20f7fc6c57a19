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

function titleFrom(text: string): string {
  const characters = [...oneLine(text.trimStart().slice(0, 1_000).toWellFormed())];
  const start = characters.slice(0, automaticLength).join("");
  return characters.length > automaticLength ? `${start.replace(/ \S{0,20}$/, "")}…` : start;
}
