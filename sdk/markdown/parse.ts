import { type BlockState, readLine } from "./blocks.js";
import { closeBlock } from "./open-block.js";
import type { Pages } from "./pages.js";
import type { MarkdownNode } from "./tree.js";

export interface ParsedMarkdown {
  blocks: Pages<MarkdownNode>;
  /** The text up to its last line ending, and the parser's state there: where the next parse resumes. */
  wholeLines: string;
  state: BlockState;
}

/** A line so far made only of markers: it may yet be a list item, a task, a rule, a fence or a delimiter row. */
const UNDECIDED_LINE = /^[\s\d>#*+_=`~|:.)-]*(?:\[[ x]?\]?\s*)?$/i;

/**
 * Parses Markdown into plain data. While `streaming`, syntax that is half written is completed or held back.
 *
 * If `text` extends that of `previous`, only its new lines and its open paragraph are read, and finished
 * blocks keep their identity. `previous` is left as it was, and never changes what the result says.
 */
export function parseMarkdown(text: string, streaming?: boolean, previous?: ParsedMarkdown): ParsedMarkdown {
  // Comparing a slice is many times faster than startsWith on long text.
  const resumed = previous && text.slice(0, previous.wholeLines.length) === previous.wholeLines ? previous : undefined;
  let state = resumed?.state ?? { open: { element: { tag: "blockquote" }, depth: 0, length: 0 } };
  const lines = text.slice(resumed?.wholeLines.length).split(/\r?\n/);
  const lastLine = lines.pop() ?? "";
  for (const line of lines) state = readLine(state, line);

  const isHeldBack = !lastLine || (streaming && UNDECIDED_LINE.test(lastLine));
  let { open } = isHeldBack ? state : readLine(state, lastLine.replace(/\r$/, ""), streaming);
  if (streaming && open.lastLine) {
    // A line that starts with a pipe waits for the delimiter row that would make it a header.
    open = { ...open, unfinished: true, lastLine: open.lastLine[0] === "|" ? "" : open.lastLine };
  }
  while (open.parent) open = closeBlock(open);
  return { blocks: open.element.blocks ?? [], wholeLines: text.slice(0, text.length - lastLine.length), state };
}
