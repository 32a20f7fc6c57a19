import { isJsonObject } from "../contract/schema.js";
import { memberOf } from "../timeline/edits.js";
import { type Hunk, textHunks } from "./hunks.js";
import { inOneOrder, isAlike, type Row, rowsOf } from "./rows.js";
import { isSame, membersIn, objectOf } from "./values.js";

/** Two versions of up to this much are alternatives, such as two amounts or dates, of which a mixture is nonsense. */
const longestPhrase = 40;
/** In the scripts from U+0E00 on, a run of letters may be a whole sentence. */
const wholeWord = /^[!-\u0dff]+$/;

/**
 * Gives `base` with the changes that led to `ours` and those that led to `theirs`. In texts and lists, all that either
 * has added is kept, ours first. Where only one value can stand, or both have rewritten the same few words, it is ours.
 */
export function merge<Value>(base: Value, ours: Value, theirs: Value): Value;
export function merge(base: unknown, ours: unknown, theirs: unknown): unknown {
  if (isSame(base, theirs) || isSame(ours, theirs)) return ours;
  if (isSame(base, ours)) return theirs;
  if (typeof ours === "string" && typeof theirs === "string") {
    return mergeTexts(typeof base === "string" ? base : "", ours, theirs);
  }
  // A text that has gone, as a stopped preview does, leaves only what was typed into it.
  if (typeof base === "string" && typeof ours === "string" && theirs === undefined) return mergeTexts(base, ours, "");
  if (Array.isArray(ours) && Array.isArray(theirs)) return mergeLists(Array.isArray(base) ? base : [], ours, theirs);
  if (!isJsonObject(ours) || !isJsonObject(theirs)) return ours;
  return objectOf(membersIn(ours, theirs), (key) =>
    merge(memberOf(base, key), memberOf(ours, key), memberOf(theirs, key)),
  );
}

function mergeTexts(base: string, ours: string, theirs: string): string {
  const [ourHunks, theirHunks] = [textHunks(base, ours), textHunks(base, theirs)];
  const rewritten = ourHunks.filter(({ start, end }) => start < end).map((hunk) => reachOf(hunk, base));
  const isOverruled = ({ start, end, added }: Hunk<string>): boolean =>
    added.length <= longestPhrase &&
    (start < end || wholeWord.test(added)) &&
    rewritten.some(([from, to]) => from <= start && end <= to);
  const standing = theirHunks.filter((hunk) => !isOverruled(hunk));
  return withHunks(base, [...ourHunks, ...standing]);
}

/** What a hunk has removed, or all of the words in which it has replaced something. */
function reachOf({ start, end, added }: Hunk<string>, text: string): [number, number] {
  const isInWord = (position: number): boolean => Boolean(added) && wholeWord.test(text.charAt(position));
  let [from, to] = [start, end];
  while (isInWord(from - 1)) from--;
  while (isInWord(to)) to++;
  return [from, to];
}

function withHunks(base: string, hunks: Hunk<string>[]): string {
  let [text, position] = ["", 0];
  let last: Hunk<string> | undefined;
  for (const hunk of hunks.sort((one, other) => one.start - other.start)) {
    // Both have made the same replacement. The same insertion counts twice: it may be a keystroke that only looks alike.
    if (hunk.start < hunk.end && isSame(hunk, last)) continue;
    text += base.slice(position, hunk.start) + hunk.added;
    position = Math.max(position, hunk.end);
    last = hunk;
  }
  return text + base.slice(position);
}

/**
 * What we have removed goes, unless they have put something new in its place. What they have removed goes, unless we
 * have changed it.
 */
function mergeLists(base: unknown[], ours: unknown[], theirs: unknown[]): unknown[] {
  const [ourRows, theirRows] = [rowsOf(base, ours), rowsOf(base, theirs)];
  const byOrigin = (rows: Row[]) => new Map(rows.map(({ origin, value }) => [origin, value]));
  const [ourValues, theirValues] = [byOrigin(ourRows), byOrigin(theirRows)];
  return inOneOrder(ourRows, theirRows).flatMap(({ origin, value }) => {
    if (origin === undefined) return [value];
    if (!ourValues.has(origin)) return isAlike(base[origin], value) ? [] : [value];
    if (!theirValues.has(origin)) return isSame(base[origin], value) ? [] : [value];
    return [merge(base[origin], ourValues.get(origin), theirValues.get(origin))];
  });
}
