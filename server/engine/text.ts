/** Text as one line, with no control characters. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** A copy, since a slice would keep the whole text in memory. It ends with "…" if there was more. */
export function startOf(text: string, length: number): string {
  return text.length > length ? `${Buffer.from(text.slice(0, length).toWellFormed())}…` : text;
}
