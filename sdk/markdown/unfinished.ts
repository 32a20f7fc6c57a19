// How text that is still being written is shown: as if what is open in it were about to be closed.
import type { Lexer, Token } from "marked";

/** A line so far made only of markers: it may yet be a list item, a task, a rule, a fence or a delimiter row. */
const UNDECIDED_LINE = /^[\s\d>#*+_=`~|:.)$\\-]*(?:\[[ x]?\]?\s*)?$/i;
/** An ending whose meaning depends on what comes next. */
const UNDECIDED_END = /[*_~`\\!$]{0,9}(?:&#?\w{0,31}|<[!-;=?-~]{0,999}|\[\^[^\s[\]]{0,99}|[\ud800-\udbff])?$/;
/** A line that may prove to be a table's header, the start of "\begin{equation}", or a link's definition. */
const UNDECIDED_BLOCK = /(?:^|\n)(?:\|.*|\\b[\w{*]*)$|^\[[^\]]*\]:.*$/;
/** A mark that opens something. After a word, as in 2*3 or rows[0, it more likely does not. */
const OPENER =
  /`+|\\[([]|\$\$(?=\s*[\\a-z])|(?<![\w$])\$(?=\\[a-z]|[a-z][\^_][\d{])|(?<![\w\]])!?\[|(?<![\w*~])(?:\*\*?|__?|~~)(?=\S)|(?<=\w)\*\*(?=\p{L})/giu;
const OPEN_LINK =
  /^!?\[((?:[^[\]]|\[[^[\]]*\])*)(?:\[[^[\]]*)?(?:\](?:\[[^\]]*|\((?:[^()]|\([^()]*\))*(?:\([^()]*)?)?)?$/;
/** No formula is hidden for longer than this many characters, in case it is none. */
const LONGEST_OPEN_MATHS = 300;

export function withoutUndecidedLine(text: string): string {
  const start = text.lastIndexOf("\n") + 1;
  return text.length - start < 1_000 && UNDECIDED_LINE.test(text.slice(start)) ? text.slice(0, start) : text;
}

/** The inline tokens of a block's text, to which more may come. `tokens` are those of the text as it is. */
export function complete(lexer: Lexer, text: string, tokens: Token[]): Token[] {
  const decided = text.replace(UNDECIDED_BLOCK, "").replace(UNDECIDED_END, "");
  return close(lexer, decided, 4, decided === text ? tokens : undefined);
}

function close(lexer: Lexer, text: string, depth: number, tokens = lexer.inlineTokens(text)): Token[] {
  const [opener] = depth ? openersIn(text, tokens) : [];
  if (!opener) return tokens;
  const { 0: mark, index } = opener;
  const raw = text.slice(index);
  const before = lexer.inlineTokens(text.slice(0, index));
  const inside = raw.slice(mark.length);
  if (mark[0] === "`") return [...before, { type: "codespan", raw, text: inside }];
  if (mark[0] === "\\" || mark[0] === "$") return before;
  if (mark.endsWith("[")) return [...before, ...close(lexer, OPEN_LINK.exec(raw)?.[1] ?? "", depth - 1)];
  const type = mark === "~~" ? "del" : mark.length > 1 ? "strong" : "em";
  return [...before, { type, raw, tokens: close(lexer, inside, depth - 1) }];
}

/** The marks in this text that the parser found no closer for. */
export function* openersIn(text: string, tokens: readonly Token[]): Generator<RegExpExecArray> {
  let next = 0;
  let end = 0;
  for (const opener of text.matchAll(OPENER)) {
    const { 0: mark, index } = opener;
    while (end <= index && next < tokens.length) end += (tokens[next++] as Token).raw.length;
    const type = tokens[next - 1]?.type;
    if (type !== (mark[0] === "\\" ? "escape" : "text")) continue;
    const rest = text.slice(index);
    if (/[\\$]/.test(mark)) {
      if (rest.length < LONGEST_OPEN_MATHS && !(mark === "$" ? /[$\n]/ : /\\[\])]|\$\$/).test(rest.slice(2)))
        yield opener;
    } else if (!mark.endsWith("[") || OPEN_LINK.test(rest)) yield opener;
  }
}
