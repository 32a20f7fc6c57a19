import type { Token, Tokens } from "marked";
import { createLexer } from "./dialect.js";
import { blocksOf } from "./lists.js";
import { nodesFromBlocks } from "./nodes.js";
import { append, type Pages } from "./pages.js";
import { continueStream, type Stream } from "./stream.js";
import type { MarkdownNode } from "./tree.js";

export interface ParsedMarkdown {
  text: string;
  blocks: Pages<MarkdownNode>;
  /** Where the next parse resumes. Absent once the text is whole. */
  stream?: Stream;
}

/**
 * Parses Markdown into plain data. While `streaming`, syntax that is half written is completed or held back, and if
 * `text` extends that of `previous`, only its unfinished end is read. `previous` is left as it was.
 *
 * A whole text is read from its start, once, since a definition at its end may change any part of it.
 */
export function parseMarkdown(text: string, streaming = false, previous?: ParsedMarkdown): ParsedMarkdown {
  if (previous?.text === text && streaming === Boolean(previous.stream)) return previous;
  try {
    if (!streaming) return { text, blocks: parseWhole(text.replace(/^\ufeff/, "")) };
    // Comparing a slice is many times faster than startsWith on long text.
    const resumes = previous?.stream && text.slice(0, previous.text.length) === previous.text;
    const stream = resumes
      ? continueStream(text.slice(previous.text.length), previous.stream)
      : continueStream(text.replace(/^\ufeff/, ""));
    return { text, blocks: stream.shown, stream };
  } catch (error) {
    // marked recurses, and so overflows the stack on thousands of nested quotes.
    if (!/stack|recursion/.test(String(error))) throw error;
    return { text, blocks: [{ tag: "p", children: [text] }] };
  }
}

function parseWhole(text: string): Pages<MarkdownNode> {
  const lexer = createLexer(false);
  const tokens = lexer.lex(text);
  const footnotes = new Set(footnotesIn(tokens));
  return append([], nodesFromBlocks(blocksOf(tokens), { lexer, numbers: new Map(), footnotes }));
}

function footnotesIn(tokens: readonly Token[]): string[] {
  return tokens.flatMap((token) => {
    const { type, label, items, tokens: inside } = token as Tokens.Generic;
    const nested = /^(blockquote|list|list_item|footnote)$/.test(type) ? footnotesIn(items ?? inside) : [];
    return type === "footnote" ? [label, ...nested] : nested;
  });
}
