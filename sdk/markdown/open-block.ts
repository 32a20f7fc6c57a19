import { parseInlines } from "./inlines.js";
import { append } from "./pages.js";
import type { Columns } from "./tables.js";
import type { MarkdownElement, MarkdownNode } from "./tree.js";

/**
 * A block that later lines may add to, linked to the blocks around it. It is never mutated, so a
 * half-written line can be tried out on it and thrown away.
 */
export interface OpenBlock {
  element: MarkdownElement;
  /** Absent for the document itself. */
  parent?: OpenBlock;
  depth: number;
  /** How many nodes `element.blocks` holds. */
  length: number;
  /** A list's bullet or the character after its numbers; a code block's fence. */
  marker?: string;
  /** The columns that each line of a list item or a code block gives up. */
  indent?: number;
  columns?: Columns;
  /** A paragraph's last line is kept apart from the earlier ones, as it may prove to be a table's header. */
  lastLine?: string;
  earlierLines?: string;
  /** More of this paragraph may still come. */
  unfinished?: boolean;
}

// Each try of a half-written line closes the same blocks: remembering the result keeps their identity.
const closed = new WeakMap<OpenBlock, OpenBlock>();

export function addNode(open: OpenBlock, node: MarkdownNode): OpenBlock {
  const blocks = append(open.element.blocks ?? [], open.length, node);
  return { ...open, element: { ...open.element, blocks }, length: open.length + 1 };
}

export function loosen(open: OpenBlock): OpenBlock {
  return { ...open, element: { ...open.element, loose: true } };
}

/** Returns the block's parent, with the finished block in it. */
export function closeBlock(open: OpenBlock): OpenBlock {
  let parent = closed.get(open);
  if (parent) return parent;
  parent = open.parent ?? open;
  const { element } = open;
  if (element.tag === "p") {
    const text = paragraphText(open);
    const inlines = [...(element.inlines ?? []), ...parseInlines(text, open.unfinished)];
    if (text) parent = addNode(parent, { tag: "p", inlines });
  } else parent = addNode(element.tag === "li" && element.loose ? loosen(parent) : parent, element);
  closed.set(open, parent);
  return parent;
}

export function paragraphText({ earlierLines = "", lastLine = "" }: OpenBlock): string {
  return earlierLines + lastLine;
}
