import type { Change } from "./change.js";
import { oneLine } from "./text.js";

const automaticLength = 60;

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

/** As much of a text as a title is made from. */
export function titleSourceOf(text: string): string {
  return text.trimStart().slice(0, 1_000).toWellFormed();
}

export function titleFrom(text: string): string {
  const characters = [...oneLine(titleSourceOf(text))];
  const start = characters.slice(0, automaticLength).join("");
  return characters.length > automaticLength ? `${start.replace(/ \S{0,20}$/, "")}…` : start;
}
