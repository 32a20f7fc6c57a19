import type { Mention } from "../contract/mention.js";

// A mention belongs to a text for as long as its own text stands there. No position is kept, so it survives any edit
// around it, a cut and paste, and an undo.

/** A letter or digit of a script that puts spaces between its words. */
const spaced = String.raw`(?![\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}])[\p{L}\p{N}\p{M}_]`;
const endsInWord = new RegExp(`${spaced}$`, "u");
const startsWithWord = new RegExp(`^${spaced}`, "u");

/** Whether something that began at `at` would be part of a word, as "@" is in an email address. */
export function followsWord(text: string, at: number): boolean {
  return endsInWord.test(text.slice(Math.max(0, at - 2), at));
}

export interface TextPiece {
  text: string;
  start: number;
  mention?: Mention;
}

/** Cuts a text at its mentions. "@Ann" is not found in "@Anna", nor in a mention of "@Ann Lee". */
export function splitAtMentions(text: string, mentions: readonly Mention[] = []): TextPiece[] {
  const found: TextPiece[] = [];
  for (const mention of mentions) {
    const own = mention.text;
    for (let start = text.indexOf(own); own && start >= 0; start = text.indexOf(own, start + own.length)) {
      const end = start + own.length;
      const goesOn = followsWord(text, end) && startsWithWord.test(text.slice(end, end + 2));
      if (!followsWord(text, start) && !goesOn) found.push({ text: own, start, mention });
    }
  }
  found.sort((one, other) => one.start - other.start || other.text.length - one.text.length);
  const pieces: TextPiece[] = [];
  let start = 0;
  for (const piece of found) {
    if (piece.start < start) continue;
    pieces.push({ text: text.slice(start, piece.start), start }, piece);
    start = piece.start + piece.text.length;
  }
  return [...pieces, { text: text.slice(start), start }].filter((piece) => piece.text);
}

/** Those that stand in the text, once each and in its order. */
export function mentionsIn(text: string, mentions: readonly Mention[] = []): Mention[] {
  return [...new Set(splitAtMentions(text, mentions).flatMap(({ mention }) => mention ?? []))];
}
