import type { MarkdownNode } from "./tree.js";

/** A run of `*` or `_`, or `~~`, that may turn out to be emphasis. */
export interface Delimiter {
  run: string;
  opens: boolean;
  closes: boolean;
  /** It follows a letter or a digit, as in 2*3, so it is not taken for emphasis until it is closed. */
  inWord: boolean;
}

export type Token = MarkdownNode | Delimiter;

interface Opener extends Delimiter {
  /** Where its unmatched characters are in the output. */
  index: number;
}

/** Bounds both the search for an opener and the depth of the result. */
const MAX_OPENERS = 16;

/** Applies CommonMark's flanking rules to a run, given the character on each side of it. */
export function delimiterFromRun(run: string, before = " ", after = " "): Delimiter {
  const left = weight(before);
  const right = weight(after);
  const isSnakeCase = run[0] === "_" && left + right === 4;
  return {
    run,
    opens: right > 0 && right >= left && !isSnakeCase,
    closes: left > 0 && left >= right && !isSnakeCase,
    inWord: /\w/.test(before),
  };
}

/** A delimiter clings to its heavier side: space is 0, punctuation 1, and anything else 2. */
function weight(char: string): number {
  return /\s/.test(char) ? 0 : /[\p{P}\p{S}]/u.test(char) ? 1 : 2;
}

/** Pairs delimiters up. In `unfinished` text, those still open are taken to close at its end. */
export function resolveEmphasis(tokens: Token[], unfinished?: boolean): MarkdownNode[] {
  const nodes: MarkdownNode[] = [];
  const openers: Opener[] = [];

  /** Wraps all that follows the opener, and returns what is left of the closing run. */
  function wrap(opener: Opener, closing: string): string {
    let opening = nodes[opener.index] as string;
    while (opening && closing) {
      const size = opening[1] && closing[1] ? 2 : 1;
      const tag = opening[0] === "~" ? "del" : size > 1 ? "strong" : "em";
      nodes.push({ tag, inlines: joinText(nodes.splice(opener.index + 1)) });
      opening = opening.slice(size);
      closing = closing.slice(size);
    }
    nodes[opener.index] = opening;
    openers.length = openers.indexOf(opener) + (opening ? 1 : 0);
    return closing;
  }

  for (const token of tokens) {
    if (typeof token === "string" || "tag" in token) {
      nodes.push(token);
      continue;
    }
    let { run } = token;
    for (const opener of token.closes ? [...openers].reverse() : []) {
      if (run && canPair(opener, token)) run = wrap(opener, run);
    }
    if (run && token.opens && openers.push({ ...token, index: nodes.length }) > MAX_OPENERS) openers.shift();
    nodes.push(run);
  }
  for (const opener of unfinished ? [...openers].reverse() : []) {
    if (!opener.inWord) wrap(opener, opener.run);
  }
  return joinText(nodes);
}

/** Includes CommonMark's "rule of three", which keeps the middle of `*a**b**c*` from closing the start. */
function canPair({ run: opening, closes }: Delimiter, { run: closing, opens }: Delimiter): boolean {
  const isAmbiguous = (closes || opens) && (opening.length + closing.length) % 3 === 0 && closing.length % 3 > 0;
  return opening[0] === closing[0] && !isAmbiguous;
}

function joinText(nodes: MarkdownNode[]): MarkdownNode[] {
  const joined: MarkdownNode[] = [];
  for (const node of nodes) {
    if (typeof node === "string" && typeof joined.at(-1) === "string") joined.push(joined.pop() + node);
    else if (node) joined.push(node);
  }
  return joined;
}
