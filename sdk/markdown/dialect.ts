// GitHub's Markdown as marked reads it, with the changes that a model's answers need.
import { type Hooks, Lexer, type Links, Marked, type Token, Tokenizer, type Tokens } from "marked";
import { withPipesEscaped } from "./cells.js";
import { blockMaths, inlineMaths, maskMaths } from "./maths.js";

const FOOTNOTE = /^ {0,3}\[\^([^\s[\]]{1,99})\]:[ \t]*(.*(?:\n+(?: {2}|\t).*)*)\n?/;
const FOOTNOTE_MARK = /^\[\^([^\s[\]]{1,99})\]/;
/** A bare URL that runs into a closing quote, a dash, full-width punctuation, a footnote's mark, or CJK words. */
const URL_BEFORE_PUNCTUATION =
  /^(?:https?:\/\/|www\.)[^\s<]{1,2048}?(?=["‘’“”«»–—―…\u3001-\u3003\u3008-\u301f！（），：；？［］｛｝～｡､]|\[\^|(?<=[a-z])[\u3041-\u30ff\u4e00-\u9fff\uac00-\ud7a3])/;

const CJK = String.raw`[\p{scx=Hani}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}\uff01-\uff65]`;
const BESIDE_CJK = new RegExp(`^(?:${CJK}|.?.?[*~]{1,3}${CJK})`, "u");
/** The letter after a run of stars that follows punctuation, if either is Chinese, Japanese or Korean. */
const AFTER_CLOSER = new RegExp(
  String.raw`(?![*~])([\p{P}\p{S}])(\*{1,3}|~~)(?:(?=${CJK})|(?<=${CJK}[*~]+))[\p{L}\p{N}]`,
  "gu",
);

function optionsFor(streaming: boolean) {
  const blockAt = (source: string) => footnoteAt(source) ?? blockMaths(source, streaming);
  /** Where maths or a footnote interrupts this paragraph. */
  const breakIn = (source: string, { raw }: Token) =>
    [...raw.matchAll(/\n(?= {0,3}(?:\$\$|\\[[b]|\[\^))/g)].find(({ index }) => blockAt(source.slice(index + 1)))?.index;

  const { defaults } = new Marked({
    breaks: true,
    tokenizer: {
      html: () => undefined,
      // CommonMark wants a space or punctuation outside a mark that has punctuation inside, and CJK text has no spaces.
      emStrong(source, masked, before = "") {
        const opens = source[0] === "*" && BESIDE_CJK.test(before + source.slice(0, 5));
        return Tokenizer.prototype.emStrong.call(this, source, masked, opens ? " " : before);
      },
      lheading(source) {
        const heading = Tokenizer.prototype.lheading.call(this, source);
        return heading && breakIn(source, heading) === undefined ? heading : undefined;
      },
      table(source) {
        const [written] = this.rules.block.table.exec(source) ?? [];
        if (!written) return undefined;
        const escaped = withPipesEscaped(written);
        const table = Tokenizer.prototype.table.call(this, escaped);
        return table && { ...table, raw: written.slice(0, written.length - escaped.length + table.raw.length) };
      },
      paragraph(source) {
        const whole = Tokenizer.prototype.paragraph.call(this, source);
        const end = whole && breakIn(source, whole);
        return end ? Tokenizer.prototype.paragraph.call(this, source.slice(0, end)) : whole;
      },
    },
    extensions: [
      {
        name: "block",
        level: "block",
        tokenizer(source) {
          const token = blockAt(source);
          return token?.type === "footnote" ? { ...token, tokens: this.lexer.blockTokens(token.text, []) } : token;
        },
      },
      {
        name: "inline",
        level: "inline",
        start: (source) => source.indexOf("$"),
        tokenizer(source, before) {
          if (source[0] === "\\" || source[0] === "$") return inlineMaths(source, before.at(-1)?.raw.at(-1));
          const mark = FOOTNOTE_MARK.exec(source);
          if (mark) return { type: "footnote-mark", raw: mark[0], label: mark[1] };
          const url = !this.lexer.state.inLink && URL_BEFORE_PUNCTUATION.exec(source);
          return url ? this.lexer.tokenizer.url(url[0]) : undefined;
        },
      },
    ],
  });
  // Given to Marked, a hook would not be told its lexer.
  return { ...defaults, hooks: { emStrongMask } as unknown as Hooks };
}

/** The text in which marked looks for closing marks. A "+" stands for any punctuation. */
function emStrongMask(this: { lexer: InlineLexer }, masked: string): string {
  if (!/[*_~]/.test(masked)) return masked;
  return maskMaths(this.lexer.source, masked).replace(AFTER_CLOSER, (all, mark, run) =>
    (mark + run).padEnd(all.length, "+"),
  );
}

function footnoteAt(source: string): Tokens.Generic | undefined {
  const [raw, label, text = ""] = FOOTNOTE.exec(source) ?? [];
  return raw ? { type: "footnote", raw, label, text: text.replace(/^(?: {2,4}|\t)/gm, "") } : undefined;
}

const options = { whole: optionsFor(false), streaming: optionsFor(true) };

class InlineLexer extends Lexer {
  /** The text that is about to be read. marked gives a hook only a copy with its backslashes hidden. */
  source = "";

  override inlineTokens(source: string, tokens?: Token[]): Token[] {
    this.source = source;
    return super.inlineTokens(source, tokens);
  }
}

/** `links` are the reference definitions that came before the text that it will read. */
export function createLexer(streaming: boolean, links?: Links): Lexer {
  const lexer = new InlineLexer(streaming ? options.streaming : options.whole);
  Object.assign(lexer.tokens.links, links);
  return lexer;
}
