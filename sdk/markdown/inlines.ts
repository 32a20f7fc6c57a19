import { delimiterFromRun, resolveEmphasis, type Token } from "./emphasis.js";
import { decodeEscapes } from "./escapes.js";
import type { MarkdownNode } from "./tree.js";

// The text is untrusted: each pattern gives up at the next place where it could start, to stay linear.
const SYNTAX =
  /\\?\n|\\[!-/:-@[-`{-~]|`+|\*+|_+|~+|!?\[|\]|<([a-z][\w+.-]+[:@][^\s<>]*)>|(?<![a-z\d])(https?:\/\/|www\.)(?=[^\s\p{P}])|(?<![\w.+-])([\w.+-]+@[\w-]+\.[\w.-]*[a-z])/giu;
const REST_OF_URL = /(?:[^\s<()]|\([^\s<()]*\))*(?<![?!.,:;*_~'"\]])/y;
const DESTINATION =
  /\(\s*(?!\s)(?:<([^<>\n]*)>|((?:\\.|[^\s()\\]|\([^\s()\\]*\))*))(?:\s+(["'])((?:\\.|(?!\3)[^\\])*)\3)?\s*\)/y;
const UNFINISHED_DESTINATION = /(?:\((?:[^()]|\([^()]*\))*(?:\([^()]*)?)?$/y;
/** An ending whose meaning depends on what comes next. */
const UNDECIDED_END = /[*_~`\\!]{0,9}(?:&#?\w{0,8}|<[!-;=?-~]*|[\ud800-\udbff])?$/;
/** A longer run of `*` or `_` is a drawing, not emphasis. */
const MAX_RUN = 6;

/** Parses the text of one block. `unfinished` text shows as if what is open in it were about to be closed. */
export function parseInlines(source: string, unfinished?: boolean): MarkdownNode[] {
  const text = unfinished ? source.trim().replace(UNDECIDED_END, "") : source.trim();
  const tokens: Token[] = [];
  const brackets: number[] = []; // where each open `[` or `![` is in `tokens`
  const lastBackticks = new Map([...text.matchAll(/`+/g)].map((run) => [run[0], run.index]));
  let at = 0;

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  }

  function readCode(run: string): Token {
    const start = at;
    let end = text.length;
    if ((lastBackticks.get(run) ?? 0) >= start) {
      while (take(/`+/g)?.[0] !== run);
      end = at - run.length;
    } else if (unfinished) at = end;
    else return run;
    const code = text.slice(start, end).replaceAll("\n", " ");
    const isPadded = code[0] === " " && code.endsWith(" ") && code.trim();
    return { tag: "code", inlines: [isPadded ? code.slice(1, -1) : code] };
  }

  function readLink(): Token {
    const start = brackets.at(-1);
    if (start === undefined) return "]";
    const destination = take(DESTINATION);
    if (!destination && unfinished && take(UNFINISHED_DESTINATION)) return "";
    brackets.pop();
    if (!destination) return "]";
    const [bracket, ...label] = tokens.splice(start);
    const inlines = resolveEmphasis(label);
    const url = decodeEscapes(destination[1] ?? destination[2] ?? "");
    const title = destination[4] && decodeEscapes(destination[4]);
    if (bracket === "![") return { tag: "img", url, title, alt: plainText(inlines) };
    brackets.length = 0; // links do not nest
    return { tag: "a", url, title, inlines };
  }

  function readToken({ 0: written, 1: autolink, 2: urlStart, 3: email, index }: RegExpExecArray): Token {
    if (autolink) return linkFromAddress(autolink, autolink.includes(":") ? "" : "mailto:");
    if (urlStart || email) {
      if (brackets.length) return written;
      if (email) return linkFromAddress(email, "mailto:");
      return linkFromAddress(written + (take(REST_OF_URL)?.[0] ?? ""), written.endsWith(".") ? "http://" : "");
    }
    if (written === "\n") return text.endsWith("  ", index) ? { tag: "br" } : written;
    if (written[0] === "\\") return written[1] === "\n" ? { tag: "br" } : written.slice(1);
    if (written[0] === "`") return readCode(written);
    if (written === "]") return readLink();
    if (written.endsWith("[")) brackets.push(tokens.length);
    else if (written[0] === "~" ? written === "~~" : written.length <= MAX_RUN) {
      return delimiterFromRun(written, text[index - 1], text[at]);
    }
    return written;
  }

  while (at < text.length) {
    const start = at;
    const match = take(SYNTAX);
    const plain = text.slice(start, match?.index);
    tokens.push(decodeEscapes(match?.[0] === "\n" ? plain.trimEnd() : plain));
    if (!match) break;
    tokens.push(readToken(match));
  }
  for (const index of unfinished ? brackets : []) {
    // A bracket that follows a word, as in rows[0], is more likely an index than a link.
    if (!/\w/.test((tokens[index - 1] as string).slice(-1))) tokens[index] = "";
  }
  return resolveEmphasis(tokens, unfinished);
}

function linkFromAddress(address: string, scheme: string): MarkdownNode {
  return { tag: "a", url: scheme + address, inlines: [address] };
}

function plainText(nodes: MarkdownNode[] = []): string {
  let text = "";
  for (const node of nodes) text += typeof node === "string" ? node : (node.alt ?? plainText(node.inlines));
  return text;
}
