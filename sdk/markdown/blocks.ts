import { parseInlines } from "./inlines.js";
import { addNode, closeBlock, loosen, type OpenBlock, paragraphText } from "./open-block.js";
import { columnsFromHeader, parseRow } from "./tables.js";
import type { MarkdownElement } from "./tree.js";

/** Where the parser stands between two lines. */
export interface BlockState {
  /** The innermost open block. */
  open: OpenBlock;
  /** Set after a blank line, which loosens only lists deeper than this: those inside its last `>`. */
  blankDepth?: number;
}

/** Markers deeper than this stay text, which bounds the work for a line and the renderer's recursion. */
const MAX_DEPTH = 32;
const QUOTE = /^\s*> ?/;
const LIST_ITEM = /^(\s*(?:[-+*]|(\d{1,9})[.)]))(?: {1,4}(?=\S)|\s|$)/;
const TASK = /^\[([ x])\]\s+(?=\S)/i;
const HEADING = /^(#{1,6})(?:\s|$)/;
const FENCE = /^(\s*)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;

/** Reads one line, without its ending. `unfinished` says that more of the line may still come. */
export function readLine({ open, blankDepth = Infinity }: BlockState, line: string, unfinished?: boolean): BlockState {
  let { rest, depth, quoteDepth } = matchContainers(open, line);
  // The line reaches the innermost block, rather than stopping at a container around it.
  const reaches = (tag: string) => open.element.tag === tag && open.depth === depth + 1;

  if (reaches("pre")) return { open: readCodeLine(open, rest) };

  /** Closes what the line does not continue. A list goes on only for an item with its own marker. */
  function makeRoom(marker?: string) {
    while (open.depth > depth || (open.marker && open.marker !== marker)) open = closeBlock(open);
    if (open.depth > blankDepth && open.length) open = loosen(open);
  }

  function start(element: MarkdownElement, details?: Partial<OpenBlock>) {
    depth = open.depth + 1;
    open = { element, parent: open, depth, length: 0, ...details };
  }

  function addLeaf(element: MarkdownElement): BlockState {
    makeRoom();
    return { open: addNode(open, element) };
  }

  if (!rest.trim()) {
    while (open.depth > depth) open = closeBlock(open);
    return { open, blankDepth: quoteDepth };
  }

  if (reaches("p") && /^\s*(=+|-+)\s*$/.test(rest)) {
    const inlines = parseInlines(paragraphText(open));
    open = { ...open, earlierLines: "", lastLine: "" };
    return addLeaf({ tag: rest.includes("=") ? "h1" : "h2", inlines });
  }

  while (depth < MAX_DEPTH && !isRule(rest)) {
    const quote = QUOTE.exec(rest);
    const item = LIST_ITEM.exec(rest);
    if (quote) {
      makeRoom();
      start({ tag: "blockquote" });
      rest = rest.slice(quote[0].length);
    } else if (item) {
      const [prefix, bullet = "", digits] = item;
      const number = digits && +digits !== 1 ? +digits : undefined;
      // Wrapped prose may begin a line with "1984." without meaning a list.
      if (reaches("p") && (number !== undefined || !rest.slice(prefix.length).trim())) break;
      const marker = bullet.slice(-1);
      makeRoom(marker);
      if (!open.marker) start({ tag: digits ? "ol" : "ul", start: number }, { marker });
      start({ tag: "li" }, { indent: Math.max(prefix.length, bullet.length + 1) });
      rest = rest.slice(prefix.length);
    } else break;
  }

  const text = rest.trimStart();
  if (!text) return { open };
  if (isRule(text)) return addLeaf({ tag: "hr" });

  const hashes = HEADING.exec(text)?.[1];
  if (hashes) {
    const title = text.slice(hashes.length).replace(/\s#+\s*$/, "");
    return addLeaf({ tag: `h${hashes.length}`, inlines: parseInlines(title, unfinished) });
  }

  const fence = FENCE.exec(rest);
  const { lastLine = "" } = open;
  const columns = reaches("p") && columnsFromHeader(lastLine, text);
  if (fence) {
    makeRoom();
    start({ tag: "pre", language: fence[3] || undefined }, { marker: fence[2], indent: fence[1]?.length });
  } else if (columns) {
    open = closeBlock({ ...open, lastLine: "" });
    start({ tag: "table", head: parseRow(lastLine, columns, "th") }, { columns });
  } else if (open.columns && reaches("table")) {
    open = addNode(open, parseRow(text, open.columns, "td", unfinished));
  } else if (open.element.tag === "p") {
    open = { ...open, earlierLines: `${paragraphText(open)}\n`, lastLine: text };
  } else {
    makeRoom();
    const task = open.element.tag === "li" && !open.length ? TASK.exec(text) : null;
    const inlines: MarkdownElement["inlines"] = task ? [{ tag: "input", checked: task[1] !== " " }, " "] : [];
    start({ tag: "p", inlines }, { lastLine: text.slice(task?.[0].length) });
  }
  return { open };
}

interface ContainerMatch {
  /** The line without the prefixes of the containers that it continues. */
  rest: string;
  /** Of the innermost such container, and of the innermost quote among them. */
  depth: number;
  quoteDepth: number;
}

function matchContainers(
  { parent, element: { tag }, depth, marker, indent = 0 }: OpenBlock,
  line: string,
): ContainerMatch {
  if (!parent) return { rest: line, depth, quoteDepth: 0 };
  const outer = matchContainers(parent, line);
  const { rest } = outer;
  if (outer.depth < parent.depth) return outer;
  if (tag === "blockquote" && QUOTE.test(rest)) return { rest: rest.replace(QUOTE, ""), depth, quoteDepth: depth };
  if (tag === "li") {
    const spaces = countSpaces(rest);
    // A tab is taken to make up whatever indentation is missing.
    const isIndented = spaces >= indent || rest[spaces] === "\t" || !rest.trim();
    if (isIndented) return { ...outer, rest: rest.slice(Math.min(indent, spaces + 1)), depth };
  }
  return marker && tag !== "pre" ? { ...outer, depth } : outer;
}

function readCodeLine(open: OpenBlock, line: string): OpenBlock {
  const { marker = "", indent = 0 } = open;
  const spaces = countSpaces(line);
  const closes = spaces < indent + 4 && /^\s*(`+|~+)\s*$/.test(line) && line.includes(marker);
  return closes ? closeBlock(open) : addNode(open, `${line.slice(Math.min(indent, spaces))}\n`);
}

function isRule(line: string): boolean {
  return /^\s*([-*_])\s*\1\s*\1(?:\s|\1)*$/.test(line);
}

function countSpaces(line: string): number {
  return line.search(/[^ ]|$/);
}
