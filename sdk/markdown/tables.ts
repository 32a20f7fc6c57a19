import { parseInlines } from "./inlines.js";
import type { MarkdownElement } from "./tree.js";

export type Columns = MarkdownElement["align"][];

/** Short rows are padded, so a very wide header would multiply the cost of every line below it. */
const MAX_COLUMNS = 64;

/** The alignment of each column, if the two lines are a table's header and its delimiter row. */
export function columnsFromHeader(header: string, delimiters: string): Columns | undefined {
  if (!/^[\s|:-]+$/.test(delimiters)) return undefined;
  const cells = splitCells(delimiters);
  const fits = cells.length <= MAX_COLUMNS && cells.length === splitCells(header).length;
  if (!fits || !cells.every((cell) => /^:?-+:?$/.test(cell))) return undefined;
  return cells.map((cell) => {
    if (cell.endsWith(":")) return cell[0] === ":" ? "center" : "right";
    return cell[0] === ":" ? "left" : undefined;
  });
}

export function parseRow(line: string, columns: Columns, tag: "th" | "td", unfinished?: boolean): MarkdownElement {
  const cells = splitCells(line);
  return {
    tag: "tr",
    inlines: columns.map((align, index) => ({
      tag,
      align,
      inlines: parseInlines(cells[index] ?? "", unfinished && index === cells.length - 1),
    })),
  };
}

function splitCells(line: string): string[] {
  const inner = line.trim().replace(/^\||(?<!\\)\|$/g, "");
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));
}
