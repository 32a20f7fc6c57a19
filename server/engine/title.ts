import type { Change } from "./change.js";

const automaticLength = 60;

/** Text as one line, with no control characters. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** Names a session that has no title after the start of this text. */
export function ensureTitle(change: Change, text: string): void {
  if (change.state.title) return;
  const characters = [...oneLine(text.trimStart().slice(0, 1_000))];
  const start = characters.slice(0, automaticLength).join("");
  const title = characters.length > automaticLength ? `${start.replace(/ \S{0,20}$/, "")}…` : start;
  if (title) change.emit({ case: "title", value: title.toWellFormed() });
}
