// Where maths begins and ends. Its delimiters also write prices, as in "$$ or $$$", and brackets, as in "\[1\]".
import type { Tokens } from "marked";

/** Each pattern gives up at a blank line or the next opener, to stay linear. */
const DOLLARS = /^\$\$(?!\$)((?:[^$\n]|\$(?!\$)|\n(?!\s*\n))+)\$\$(?![$\d])/;
const ESCAPED = /^\\[[(]((?:[^\\\n]|\\[^[\]()]|\n(?!\s*\n))+)\\[\])]/;
/** One dollar opens maths only against what follows it, and closes it only at the end of a word. */
const DOLLAR = /^\$(?![\s$])((?:[^\\$\n`]|\\.){1,300})(?<!\s)\$(?![$\w{(])/;
/** An opener on a line of its own, or maths that plainly is that, whose closer has not come. */
const UNCLOSED = /^ {0,3}(?:\$\$|\\\[)[ \t]*(?:\\.*)?(?:\n(?!.*(?:\$\$|\\\]))[ \t]*\S.*)*\s*$/;
/** An opener whose next line can only be maths, or one of LaTeX's environments for maths. Either may hold blank lines. */
const PLAIN_OPENER =
  /^(?:\$\$|\\\[)\s*?\n(?=.*(?:\\[a-z]|[=^]))|^(?=\\begin(\{(?:equation|align|gather|multline|cases|.?matrix)\w*\*?\}))/;
/** A TeX command, which a Windows path such as "$HOME\bin" does not look like. Words beside it are not prose. */
const COMMAND = /(?:^|[\s=])\\[a-z]|\\[a-z]+\{/i;
/** Such as "-1", "2x" or "(0, 1)". No price has a dollar on both sides. */
const NUMBERS = /^(?:-?\d+(?:\.\d+)?[a-z°]?|[([]-?[\d.]+(?:, ?-?[\d.]+)+[)\]])$/;
/** How far the closer of such maths is looked for. */
const LONGEST_BLOCK = 2_000;

/** `before` is the character that precedes `source`. */
export function inlineMaths(source: string, before = ""): Tokens.Generic | undefined {
  if (before === "$") return undefined;
  const [short, text = ""] = DOLLAR.exec(source) ?? [];
  if (short) return /\w/.test(before) || !isShortFormula(text) ? undefined : { type: "maths", raw: short, text };
  const [raw, tex = ""] = DOLLARS.exec(source) ?? ESCAPED.exec(source) ?? [];
  if (!raw || !tex.trim() || (raw[1] === "(") !== raw.endsWith(")")) return undefined;
  const display = raw[1] !== "(";
  return !display || isFormula(tex, raw[0] === "$") ? { type: "maths", raw, text: tex.trim(), display } : undefined;
}

/** Maths on lines of its own, which may look like a list or a heading. While `streaming`, it is hidden until it closes. */
export function blockMaths(source: string, streaming: boolean): Tokens.Generic | undefined {
  const indent = /^ {0,3}(?=\$\$|\\[[b])/.exec(source)?.[0];
  if (indent === undefined) return undefined;
  const rest = source.slice(indent.length);
  const maths = inlineMaths(rest) ?? plainMaths(rest.slice(0, LONGEST_BLOCK));
  if (!maths) {
    const mayClose = streaming && (UNCLOSED.test(source) || (rest.length < LONGEST_BLOCK && PLAIN_OPENER.test(rest)));
    return mayClose ? { type: "maths", raw: source, text: "" } : undefined;
  }
  const end = indent.length + maths.raw.length;
  const ending = /^[ \t]*(?:\n|$)/.exec(source.slice(end));
  return ending || maths.raw.includes("\n") ? { ...maths, raw: source.slice(0, end) + (ending?.[0] ?? "") } : undefined;
}

function plainMaths(source: string): Tokens.Generic | undefined {
  const [opener, environment] = PLAIN_OPENER.exec(source) ?? [];
  if (opener === undefined) return undefined;
  const closer = environment ? `\\end${environment}` : opener[0] === "$" ? "$$" : "\\]";
  const end = source.indexOf(closer, opener.length);
  if (end < 0) return undefined;
  const raw = source.slice(0, end + closer.length);
  return { type: "maths", raw, text: environment ? raw : raw.slice(2, -2).trim(), display: true };
}

/** Hides the stars and underscores of the maths in `source` from `masked`, which is of the same length. */
export function maskMaths(source: string, masked: string): string {
  let result = "";
  for (const { index } of source.matchAll(/\$|\\[[(]/g)) {
    const maths = index >= result.length && inlineMaths(source.slice(index), source[index - 1]);
    if (maths) result += masked.slice(result.length, index) + "+".repeat(maths.raw.length);
  }
  return result + masked.slice(result.length);
}

function isFormula(tex: string, inDollars: boolean): boolean {
  if (/^[ \t]*\n[\s\S]*\n[ \t]*$|\\[a-z]|[\^={]|\b[a-z]_\w/i.test(tex)) return true;
  const isProse = /\p{L}{2}[\s,]|\s\p{L}{2}|\p{L}{4}|^\s*[),.;:/]|[^\P{L}\p{sc=Latn}\p{sc=Grek}]/u.test(tex);
  // Between brackets, a lone word or number is more likely a label.
  return (
    !isProse && (inDollars ? /[\p{L}\d]/u : /[\w)]\s*[-+*/<>×(]\s*[\w(]|^ \w+ $/).test(tex) && !/(?<!\\)\$/.test(tex)
  );
}

/** Between single dollars, what starts as a price does must also hold something that only a formula has. */
function isShortFormula(tex: string): boolean {
  if (COMMAND.test(tex) || NUMBERS.test(tex)) return true;
  const outsideText = tex.replace(/\\(?:text|math|operator)\w*\{[^}]*\}|\\[a-z]+|[_^]\{[^}]*\}/gi, "#");
  if (/\p{L}{4}|\s\p{L}{3}\s|[^\P{L}\p{sc=Latn}\p{sc=Grek}]|^[{.,)/]|(?<!\^)[-–+*/=<>~(:,;"]$/u.test(outsideText))
    return false;
  return /^\d/.test(tex)
    ? /\\[a-z%]|\^|[\w)] ?[=<>] ?[-\w(]|^\d+[a-z] [-+] \w/i.test(tex)
    : /\\[a-z{]|[\^_=]|(?<!\p{L})\p{L}(?!\p{L})/iu.test(tex);
}
