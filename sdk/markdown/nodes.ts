// From marked's tokens to the tree that is drawn.
import type { Lexer, MarkedToken, Token, Tokens } from "marked";
import { decodeEntities, nodesFromText } from "./entities.js";
import { blocksOf } from "./lists.js";
import { append } from "./pages.js";
import { type MarkdownElement, type MarkdownNode, wordsOf } from "./tree.js";
import { complete } from "./unfinished.js";

export interface Reading {
  lexer: Lexer;
  /** The footnotes' numbers by label, in order of first use. Those that are met are added. */
  numbers: Map<string, number>;
  /** The labels of the footnotes that the text defines. Absent while it streams, since any may still come. */
  footnotes?: Set<string>;
}

interface Place {
  depth: number;
  /** More text may come at the end of this. */
  isOpen?: boolean;
  inCell?: boolean;
}

/** What is nested deeper stays text, which bounds the renderer's recursion. */
const MAX_DEPTH = 32;
/** Such as "12.1": the server's label for a source. */
const CITATION = /^\d+\.\d+$/;
/** A reference link, whose definition usually comes last. */
const REFERENCE = /(?<![\w\]])\[([^[\]]+)\]\[[^[\]]*\]/g;

export function nodesFromBlocks(blocks: readonly Token[], reading: Reading, isOpen = false): MarkdownElement[] {
  const { lexer, numbers, footnotes } = reading;

  function numberOf(label: string): number {
    if (!numbers.has(label)) numbers.set(label, numbers.size + 1);
    return numbers.get(label) as number;
  }

  function element(tag: MarkdownElement["tag"], children: MarkdownNode[], rest?: Partial<MarkdownElement>) {
    return { tag, children: append([], children), ...rest };
  }

  /** Only the last of these can be open. */
  function each<T, Node>(all: readonly T[], place: Place, convert: (one: T, place: Place) => Node | Node[]): Node[] {
    const depth = place.depth + 1;
    return all.flatMap((one, index) =>
      convert(one, { ...place, depth, isOpen: place.isOpen && index === all.length - 1 }),
    );
  }

  function leaf(tag: MarkdownElement["tag"], { text, tokens = [] }: { text: string; tokens?: Token[] }, place: Place) {
    const box = tokens[0]?.type === "checkbox" ? tokens.slice(0, 1) : [];
    const own = tokens.slice(box.length);
    const source = text.slice(box[0]?.raw.length);
    return element(tag, inlines([...box, ...(place.isOpen ? complete(lexer, source, own) : own)], place));
  }

  function row(tag: "th" | "td", cells: Tokens.TableCell[], place: Place): MarkdownElement {
    const last = cells.findLastIndex(({ text }) => text);
    const cellOf = (cell: Tokens.TableCell, index: number) => ({
      ...leaf(tag, cell, { ...place, inCell: true, isOpen: place.isOpen && index === last }),
      align: cell.align ?? undefined,
    });
    return element("tr", cells.map(cellOf));
  }

  function block(given: Token, place: Place): MarkdownElement | MarkdownElement[] {
    if (place.depth > MAX_DEPTH) return element("p", [given.raw]);
    const inside = ({ tokens = [] }: { tokens?: Token[] }) => each(blocksOf(tokens), place, block);
    const own = given as Tokens.Generic;
    if (own.type === "maths") return own.text ? element("p", inlines([own], place)) : [];
    if (own.type === "footnote") return element("footnote", inside(own), { number: numberOf(own.label) });
    const token = given as MarkedToken;
    switch (token.type) {
      case "paragraph":
      case "text": {
        const paragraph = leaf("p", token, place);
        return paragraph.children.length ? paragraph : [];
      }
      case "heading":
        return leaf(`h${token.depth}`, token, place);
      case "hr":
        return { tag: "hr" };
      case "code": {
        const language = decodeEntities(token.lang ?? "").split(/\s/)[0] || undefined;
        return { tag: "pre", text: codeOf(token), language, streaming: place.isOpen && !isClosed(token) };
      }
      case "blockquote":
        return element("blockquote", inside(token));
      case "list": {
        const number = token.ordered && token.start !== 1 ? Number(token.start) : undefined;
        return element(token.ordered ? "ol" : "ul", each(token.items, place, block), { number, loose: token.loose });
      }
      case "list_item": {
        // In a tight list, a task's box comes before its paragraph.
        const [box, text, ...rest] = token.tokens as Tokens.Text[];
        if ((box as Token)?.type !== "checkbox" || !box || !text?.tokens) return element("li", inside(token));
        return element(
          "li",
          inside({ tokens: [{ ...text, text: box.raw + text.text, tokens: [box, ...text.tokens] }, ...rest] }),
        );
      }
      case "table": {
        const head = row("th", token.header, { depth: place.depth });
        return element(
          "table",
          each(token.rows, place, (cells, at) => row("td", cells, at)),
          { head },
        );
      }
      default:
        return [];
    }
  }

  function inlines(tokens: readonly Token[], place: Place): MarkdownNode[] {
    const nodes: MarkdownNode[] = [];
    for (const node of each(tokens, place, inline)) {
      if (typeof node === "string" && typeof nodes.at(-1) === "string") nodes[nodes.length - 1] += node;
      else if (node) nodes.push(node);
    }
    return nodes;
  }

  function inline(given: Token, place: Place): MarkdownNode | MarkdownNode[] {
    if (place.depth > MAX_DEPTH + 8) return given.raw;
    const own = given as Tokens.Generic;
    if (own.type === "maths") return { tag: "maths", text: own.text, display: own.display };
    if (own.type === "footnote-mark") {
      const { label, raw } = own;
      if (CITATION.test(label) && !footnotes?.has(label)) return { tag: "citation", text: label };
      return (footnotes?.has(label) ?? /^\w+$/.test(label)) ? { tag: "footnote-mark", number: numberOf(label) } : raw;
    }
    const token = given as MarkedToken;
    switch (token.type) {
      case "em":
      case "strong":
      case "del":
        // One tilde is more often "about" or a range than a deletion.
        if (/^~[^~]/.test(token.raw)) return ["~", ...inlines(token.tokens, place), "~"];
        return element(token.type, inlines(token.tokens, place));
      case "codespan":
        return element("code", [withoutCitations(token.text)]);
      case "br":
        return { tag: "br" };
      case "checkbox":
        return [{ tag: "input", checked: token.checked }, " "];
      case "escape":
        return token.text;
      case "html":
        return place.inCell && /^<br\s*\/?>$/i.test(token.raw) ? { tag: "br" } : token.raw;
      case "link":
      case "image": {
        if ("autolink" in token && token.autolink) return element("a", [token.text], { url: token.href });
        const target = {
          url: decodeEntities(token.href),
          title: token.title ? decodeEntities(token.title) : undefined,
        };
        const label = inlines(token.tokens, place);
        return token.type === "link" ? element("a", label, target) : { tag: "img", text: wordsOf(label), ...target };
      }
      default:
        return nodesFromText(footnotes ? token.raw : token.raw.replace(REFERENCE, "$1"));
    }
  }

  return each(blocks, { depth: 0, isOpen }, block);
}

export function isClosed({ raw, codeBlockStyle }: Tokens.Code): boolean {
  const fence = /[`~]+/.exec(raw)?.[0] ?? "";
  const [, closer] = /\n {0,3}(`+|~+)[ \t]*\n?$/.exec(raw) ?? [];
  return !codeBlockStyle && Boolean(closer?.startsWith(fence));
}

/** Each line with its ending. marked's text alone does not tell no lines from one that is empty. */
function codeOf(token: Tokens.Code): string {
  const lines = withoutCitations(token.text).split("\n");
  const fences = isClosed(token) ? 2 : 1;
  const count = token.raw.replace(/\n$/, "").split("\n").length - fences;
  if (token.codeBlockStyle) return `${lines.join("\n").replace(/\n$/, "")}\n`;
  return Array.from({ length: count }, (_, index) => `${lines[index] ?? ""}\n`).join("");
}

/** A provider may cite a source in the middle of code, which has no place for a number. */
function withoutCitations(code: string): string {
  return code.replace(/\[\^\d+\.0\]/g, "");
}
