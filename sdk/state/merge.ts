import { isJsonObject } from "../contract/schema.js";
import { memberOf } from "../timeline/edits.js";
import { type Hunk, listHunks, textHunks } from "./hunks.js";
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
  return partsOf(base, ourHunks, standing).join("");
}

/** What a hunk has removed, or all of the words in which it has replaced something. */
function reachOf({ start, end, added }: Hunk<string>, text: string): [number, number] {
  const isInWord = (position: number): boolean => Boolean(added) && wholeWord.test(text.charAt(position));
  let [from, to] = [start, end];
  while (isInWord(from - 1)) from--;
  while (isInWord(to)) to++;
  return [from, to];
}

function mergeLists(base: unknown[], ours: unknown[], theirs: unknown[]): unknown[] {
  const textsOf = (list: unknown[]): string[] => list.map((element) => JSON.stringify(element));
  const hunksTo = (list: unknown[]): Hunk<unknown[]>[] =>
    listHunks(textsOf(base), textsOf(list)).flatMap(({ start, end, added }) => {
      // As far as they pair up, new elements are taken for changed ones, so that each can be merged by itself.
      const elements: unknown[] = added.map((text) => JSON.parse(text));
      const pairs = elements.slice(0, end - start).map((element, index) => [element, start + index] as const);
      const rest = { start: start + pairs.length, end, added: elements.slice(pairs.length) };
      const paired = pairs.map(([element, at]) => ({ start: at, end: at + 1, added: [element] }));
      return rest.start < end || rest.added.length > 0 ? [...paired, rest] : paired;
    });
  const [ourHunks, theirHunks] = [hunksTo(ours), hunksTo(theirs)];
  const isChange = ({ start, end, added }: Hunk<unknown[]>): boolean => end === start + 1 && added.length === 1;
  const theirChanges = new Map(theirHunks.filter(isChange).map((hunk) => [hunk.start, hunk]));
  for (const hunk of ourHunks.filter(isChange)) {
    const other = theirChanges.get(hunk.start);
    if (other) [hunk.added, other.added] = [[merge(base[hunk.start], hunk.added[0], other.added[0])], []];
  }
  return partsOf(base, ourHunks, theirHunks).flat();
}

function partsOf<Part extends { length: number; slice(start: number, end?: number): Part }>(
  base: Part,
  ours: Hunk<Part>[],
  theirs: Hunk<Part>[],
): Part[] {
  const parts: Part[] = [];
  let position = 0;
  let last: Hunk<Part> | undefined;
  for (const hunk of [...ours, ...theirs].sort((one, other) => one.start - other.start)) {
    // Both have made the same replacement. The same insertion counts twice: it may be a keystroke that only looks alike.
    if (hunk.start < hunk.end && isSame(hunk, last)) continue;
    parts.push(base.slice(position, hunk.start), hunk.added);
    position = Math.max(position, hunk.end);
    last = hunk;
  }
  return [...parts, base.slice(position)];
}
