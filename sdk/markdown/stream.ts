// Decides which part of a growing text is finished, so that the parser is given only the rest.
import type { Links, Token, Tokens } from "marked";
import { createLexer } from "./dialect.js";
import { blocksOf } from "./lists.js";
import { isClosed, nodesFromBlocks } from "./nodes.js";
import { append, itemsOf, type Pages } from "./pages.js";
import type { MarkdownElement, MarkdownNode } from "./tree.js";
import { openersIn, withoutUndecidedLine } from "./unfinished.js";

/** Never mutated, so a render that React repeats or abandons can resume from it again. */
export interface Stream {
  finished: Pages<MarkdownNode>;
  /** The finished rows, items, lines or words of the block that comes next. */
  begun?: MarkdownElement;
  /** What is still to be parsed. If a block has begun, this starts with what opens that again, such as a table's header. */
  rest: string;
  /** How much of `rest` has come since it was last parsed. */
  unread: number;
  links: Links;
  numbers: ReadonlyMap<string, number>;
  shown: Pages<MarkdownNode>;
}

/** The first part of a block, and the text that reads as the remainder of it. */
interface Split {
  first: Token;
  rest: string;
}

const LONG_PARAGRAPH = 600;
/** A longer rest, such as one huge list item, is parsed again only when it has grown by a share, which is linear too. */
const LONG_REST = 4_000;
const GROWTH = 1 / 32;
/** Keeps the rest of a paragraph from being read as the start of another kind of block. */
const WORD_JOINER = "\u2060";

const empty: Stream = { finished: [], rest: "", unread: 0, links: {}, numbers: new Map(), shown: [] };

export function continueStream(added: string, previous = empty): Stream {
  const unread = previous.unread + added.length;
  let stream = { ...previous, rest: previous.rest + added, unread };
  if (unread < (stream.rest.length - LONG_REST) * GROWTH) return stream;
  stream = { ...stream, rest: stream.rest.replace(/\r\n|\r(?!$)/g, "\n"), unread: 0 };
  const lines = stream.rest.lastIndexOf("\n") + 1;
  if (lines > stream.rest.length - unread) stream = settle(stream, lines);
  // So long a line has shown what kind it is.
  if (stream.rest.length - stream.rest.lastIndexOf("\n") > LONG_PARAGRAPH) stream = settle(stream, stream.rest.length);

  const lexer = createLexer(true, stream.links);
  const text = withoutUndecidedLine(stream.rest);
  const blocks = blocksOf(lexer.lex(text));
  const isOpen = blocks.at(-1)?.type === "code" || !/\n[ \t]*\n\r?$/.test(text);
  const nodes = nodesFromBlocks(blocks, { lexer, numbers: new Map(stream.numbers) }, isOpen);
  return { ...stream, shown: append(stream.finished, after(stream.begun, nodes)) };
}

/** Takes out of `rest` what its first `length` characters show to be finished: all blocks but the last, and part of that. */
function settle(stream: Stream, length: number): Stream {
  const text = stream.rest.slice(0, length);
  const lexer = createLexer(true, stream.links);
  const blocks = blocksOf(lexer.lex(text));
  const last = blocks.pop();
  const source = last && sourceOf(last, text);
  // What follows a definition may yet be its title.
  if (!last || !source || (blocks.at(-1)?.type === "def" && /^\s*["'(]/.test(source))) return stream;
  const split = splitOf(last, source);
  if (!split && blocks.length === 0) return stream;

  const numbers = new Map(stream.numbers);
  const nodes = after(stream.begun, nodesFromBlocks(split ? [...blocks, split.first] : blocks, { lexer, numbers }));
  const begun = split && nodes.pop();
  const { links } = lexer.tokens;
  if (last.type === "def") delete links[last.tag];
  const rest = (split?.rest ?? source) + stream.rest.slice(length);
  return { ...stream, finished: append(stream.finished, nodes), begun, rest, links, numbers };
}

/** The text from the start of its last token. Absent if marked has rewritten that token's source, as it does with tabs. */
function sourceOf({ raw }: Token, text: string): string | undefined {
  const written = raw.trimEnd();
  const start = text.trimEnd().length - written.length;
  return text.startsWith(written, start) && (start === 0 || text[start - 1] === "\n") ? text.slice(start) : undefined;
}

function splitOf(block: Token, source: string): Split | undefined {
  if (block.type === "paragraph") return splitParagraph(block as Tokens.Paragraph, source);
  if (!source.endsWith("\n")) return undefined;
  if (block.type === "list") {
    const { items } = block as Tokens.List;
    const rest = items.length > 1 && sourceOf(items.at(-1) as Token, source);
    return rest ? { first: { ...block, items: items.slice(0, -1) }, rest } : undefined;
  }
  const isTable = block.type === "table" && !/\n\s*\n/.test(source);
  const isFence = block.type === "code" && !block.codeBlockStyle && !isClosed(block as Tokens.Code);
  return isTable || isFence ? { first: block, rest: `${source.split("\n", isTable ? 2 : 1).join("\n")}\n` } : undefined;
}

/** Splits at the last gap between words that is outside all that has opened lately. */
function splitParagraph(paragraph: Tokens.Paragraph, source: string): Split | undefined {
  const { text, tokens } = paragraph;
  if (text.length < LONG_PARAGRAPH || !source.trimStart().startsWith(text)) return undefined;
  const opener = [...openersIn(text, tokens)].find(({ index }) => index > text.length - LONG_REST / 2);
  // The last line may prove to be a table's header.
  const limit = Math.min(opener?.index ?? text.length, text.search(/\n[^\n|]*\|.*$|^\|.*$|$/)) - 2;
  let end = text.length;
  for (let index = tokens.length - 1; index >= 0; index--) {
    const { type, raw } = tokens[index] as Token;
    end -= raw.length;
    const [words] =
      (type === "text" && end < limit && /^.*(?= \S|(?<=[。，、])\p{L})/su.exec(raw.slice(0, limit - end + 2))) || [];
    if (words === undefined || end + words.length < 2) continue;
    const first = { ...paragraph, tokens: [...tokens.slice(0, index), { type, raw: words }] };
    return { first, rest: WORD_JOINER + source.trimStart().slice(end + words.length) };
  }
  return undefined;
}

/** Joins the first of these blocks to the part of it that came before. */
function after(begun: MarkdownElement | undefined, nodes: MarkdownElement[]): MarkdownElement[] {
  const [next, ...others] = nodes;
  if (!begun) return nodes;
  if (next?.tag !== begun.tag) return [begun, ...nodes];
  if (next.tag === "pre") return [{ ...next, text: `${begun.text}${next.text}` }, ...others];
  const added = itemsOf(next.children).map((node, index) =>
    !index && typeof node === "string" ? node.slice(1) : node,
  );
  return [{ ...begun, loose: begun.loose || next.loose, children: append(begun.children ?? [], added) }, ...others];
}
