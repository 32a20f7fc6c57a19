import { diffArrays } from "diff/lib/diff/array.js";

/** The part of a text or a list from `start` to `end` gave way to `added`. */
export interface Hunk<Part> {
  start: number;
  end: number;
  added: Part;
}

/** Past this many tokens added and removed, finding what stayed takes too long, and all of it counts as changed. */
const maxEditLength = 600;

/** Only a passage of up to this length is compared letter by letter. */
const longestTyped = 200;

/** What turns one list into the other, in order. */
export function listHunks(before: readonly string[], after: readonly string[]): Hunk<string[]>[] {
  const changes = diffArrays([...before], [...after], { maxEditLength });
  if (!changes) return [{ start: 0, end: before.length, added: [...after] }];
  const hunks: Hunk<string[]>[] = [];
  let position = 0;
  for (const { added, removed, value } of changes) {
    if ((added || removed) && hunks.at(-1)?.end !== position) hunks.push({ start: position, end: position, added: [] });
    const hunk = hunks.at(-1) as Hunk<string[]>;
    if (added) hunk.added = hunk.added.concat(value);
    else position += value.length;
    if (removed) hunk.end = position;
  }
  return hunks;
}

/** What turns one text into the other, in order. Texts are matched by their words, and no character is split. */
export function textHunks(before: string, after: string): Hunk<string>[] {
  if (before === after) return [];
  const whole = narrowed(before, { start: 0, end: before.length, added: after });
  if (whole.start === whole.end || !whole.added) return [whole];
  return passagesOf(before, hunksBy(wordsOf, before, whole)).flatMap((passage) => byLetter(before, passage));
}

function hunksBy(split: (text: string) => string[], text: string, within: Hunk<string>): Hunk<string>[] {
  const tokens = split(text.slice(within.start, within.end));
  const offsets = [within.start];
  for (const token of tokens) offsets.push((offsets.at(-1) as number) + token.length);
  return listHunks(tokens, split(within.added)).map(({ start, end, added }) => ({
    start: offsets[start] as number,
    end: offsets[end] as number,
    added: added.join(""),
  }));
}

/** Joins the hunks that only a space parts, since any space matches any other. */
function passagesOf(text: string, hunks: Hunk<string>[]): Hunk<string>[] {
  const passages: Hunk<string>[] = [];
  for (const hunk of hunks) {
    const last = passages.at(-1);
    const gap = text.slice(last?.end, hunk.start);
    if (last && !gap.trim()) Object.assign(last, { end: hunk.end, added: last.added + gap + hunk.added });
    else passages.push(hunk);
  }
  return passages;
}

/** A passage that has kept most of its letters was typed into. In one that was rewritten, letters match only by chance. */
function byLetter(text: string, given: Hunk<string>): Hunk<string>[] {
  const passage = narrowed(text, given);
  if (Math.max(passage.end - passage.start, passage.added.length) > longestTyped) return [passage];
  const hunks = hunksBy((each) => [...each], text, passage);
  const [before, after] = [lettersIn(text.slice(passage.start, passage.end)), lettersIn(passage.added)];
  const kept = hunks.reduce((left, { added }) => left - lettersIn(added), after);
  return kept >= 0.75 * Math.min(before, after) ? hunks : [passage];
}

/** A space says nothing of whether two passages are alike. */
function lettersIn(text: string): number {
  return text.replace(/\s/g, "").length;
}

/** Whether this position is between the two halves of a character. */
export function splitsCharacter(text: string, position: number): boolean {
  return (text.codePointAt(position - 1) ?? 0) > 0xffff;
}

function wordsOf(text: string): string[] {
  // These scripts have no spaces between words.
  return text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+|./gsu) ?? [];
}

/** Leaves out what is the same at either end. */
function narrowed(text: string, { start, end, added }: Hunk<string>): Hunk<string> {
  const most = Math.min(end - start, added.length);
  let [head, tail] = [0, 0];
  while (head < most && text[start + head] === added[head]) head++;
  if (splitsCharacter(text, start + head)) head--;
  while (head + tail < most && text[end - 1 - tail] === added[added.length - 1 - tail]) tail++;
  if (tail > 0 && splitsCharacter(text, end - tail)) tail--;
  return { start: start + head, end: end - tail, added: added.slice(head, added.length - tail) };
}
