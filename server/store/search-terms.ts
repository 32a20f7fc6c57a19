import { createHash } from "node:crypto";

// What the full-text index holds. Text is cut into terms here, so that both databases find the same things.

/** Scripts with no spaces between words, and Korean, whose endings are joined on. They are indexed as pairs of letters. */
const unspaced = String.raw`\p{scx=Hani}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}`;
const letter = String.raw`[\p{L}\p{N}\p{M}]`;
const runs = new RegExp(`((?:(?=${letter})[${unspaced}])+)|(?:(?![${unspaced}])${letter})+`, "gu");
/** Latin, Greek and Cyrillic accents, and the vowel and hamza marks of Hebrew and Arabic. */
const optionalMarks = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u0655]|\u0640/g;

const longestTerm = 40;
/** A shorter word is found only whole, since too much begins with it. */
const shortestPrefix = 3;

export interface Term {
  text: string;
  /** Whether it also finds the terms that begin with it. */
  isPrefix: boolean;
}

function folded(text: string): string {
  const bare = text.normalize("NFKD").replace(optionalMarks, "").normalize("NFC");
  // By way of upper case, so that "ß" is "ss", and Turkish "ı" is "i".
  return bare.toUpperCase().toLowerCase().replaceAll("ς", "σ");
}

function* termsIn(text: string, isQuery: boolean): Generator<Term> {
  for (const [run, isUnspaced] of folded(text).matchAll(runs)) {
    if (!isUnspaced) {
      const text = run.length > longestTerm ? [...run].slice(0, longestTerm).join("") : run;
      yield { text, isPrefix: run.length >= shortestPrefix };
      continue;
    }
    const letters = [...run];
    for (let at = 1; at < letters.length; at++) yield { text: `${letters[at - 1]}${letters[at]}`, isPrefix: false };
    // So each letter begins some term, and can be found by itself.
    if (!isQuery || letters.length === 1) yield { text: letters.at(-1) as string, isPrefix: true };
  }
}

/** The first `limit` different terms of a text. */
export function termsOfText(text: string, limit: number): string[] {
  const terms = new Set<string>();
  for (const term of termsIn(text, false)) if (terms.add(term.text).size >= limit) break;
  return [...terms];
}

export function termsOfQuery(query: string): Term[] {
  return [...new Map([...termsIn(query, true)].map((term) => [term.text, term])).values()];
}

type Fact = "step" | "tool" | "failedTool" | "otherTool" | "failedOtherTool" | "failedRun" | "error" | "rating";

/** Stands for something that happened. No text gives such a term, since "§" is no letter. */
export function termOfFact(fact: Fact, value: string | number = ""): string {
  return `§${createHash("sha256").update(`${fact} ${value}`).digest("hex").slice(0, 16)}`;
}
