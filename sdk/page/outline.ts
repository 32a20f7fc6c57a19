// The text that the model reads. Accessible names are slow to work out, so only the lines that are sent get them.
import { contentOf, isField, statesOf } from "./controls.js";
import { isReadable, withoutCardNumbers } from "./privacy.js";
import { type References, surroundingsOf } from "./references.js";
import type { Line, PlacedControl } from "./scan.js";
import { oneLine, visibleText } from "./text.js";

const readLength = 12_000;
const changesLength = 4_000;

export interface ReadInput {
  from?: number;
  find?: string;
}

/** `next` is the line at which a page that is too long goes on. */
export function outlineOf(lines: Line[], references: References, { from = 0, find }: ReadInput = {}) {
  const wanted = find?.toLowerCase();
  const matches = lines.map((line) => !wanted || wordsOf(line).toLowerCase().includes(wanted));
  // A match's label or button is often on the line beside it.
  const chosen = lines.filter((_, index) => matches[index - 1] || matches[index] || matches[index + 1]).slice(from);
  const { text, count } = textOf(chosen, references, readLength);
  return { text, next: count < chosen.length ? from + count : undefined };
}

/** Notes how the page is now. The function that it gives says how a later scan differs. */
export function watchChanges(before: Line[], references: References): (after: Line[]) => string {
  const ids = new Map<Element, number>();
  const keyOfControl = (control: PlacedControl): unknown[] => {
    if (!ids.has(control.element)) ids.set(control.element, ids.size);
    return [ids.get(control.element), statesOf(control), contentOf(control), surroundingsOf(control)];
  };
  const note = (line: Line) => {
    const words = wordsOf(line);
    const controls = line.filter((piece) => typeof piece !== "string");
    return { line, words, key: JSON.stringify([words, controls.map(keyOfControl)]) };
  };
  const old = before.map(note);
  return (after) => {
    const now = after.map(note);
    const added = without(now, old, "key").map(({ line }) => line);
    const gone = without(old, now, "words").length;
    const { text, count } = textOf(added, references, changesLength);
    const notes = [
      count < added.length && `(${added.length - count} more lines are new. Read the page for them.)`,
      gone > 0 && `(${gone} earlier ${gone === 1 ? "line is" : "lines are"} gone.)`,
    ];
    return [text, ...notes].filter(Boolean).join("\n") || "(Nothing has changed so far.)";
  };
}

/** Each of `others` cancels one entry, so that a second copy of a line is news. */
function without<Entry>(entries: Entry[], others: Entry[], by: keyof Entry): Entry[] {
  const counts = new Map<unknown, number>();
  for (const other of others) counts.set(other[by], (counts.get(other[by]) ?? 0) + 1);
  return entries.filter((entry) => {
    const count = counts.get(entry[by]) ?? 0;
    counts.set(entry[by], count - 1);
    return count <= 0;
  });
}

function textOf(lines: Line[], references: References, limit: number): { text: string; count: number } {
  const texts: string[] = [];
  let length = 0;
  for (const line of lines) {
    const text = line.map((piece) => (typeof piece === "string" ? inert(piece) : tagOf(piece, references))).join("");
    length += text.length + 1;
    if (length > limit && texts.length > 0) break;
    texts.push(withoutCardNumbers(text.trim()));
  }
  return { text: texts.join("\n"), count: texts.length };
}

function tagOf(control: PlacedControl, references: References): string {
  const { ref, name } = references.of(control);
  const kind = [control.role, ...statesOf(control)].join(":");
  return `[${ref} ${kind}${name && ` ${inert(name)}`}${inert(contentOf(control))}]`;
}

/** Only a real control is in square brackets, so a page's text cannot pass for one. */
function inert(text: string): string {
  return text.replaceAll("[", "⟦").replaceAll("]", "⟧");
}

/** What a search looks in. */
function wordsOf(line: Line): string {
  const words = line.flatMap((piece) => {
    if (typeof piece === "string") return piece;
    const { element } = piece;
    const labels = isField(piece) ? [...((element as HTMLInputElement).labels ?? [])].filter(isReadable) : [element];
    const button = element.matches("input:is([type=submit], [type=button])") ? ["value"] : [];
    const attributes = ["aria-label", "placeholder", "title", ...button].map((name) => element.getAttribute(name));
    return [...labels.map((label) => visibleText(label, 100)), ...attributes];
  });
  return withoutCardNumbers(oneLine(words.join(" ")));
}
