/** Code or maths, in which a model writes a pipe without escaping it: `string | null`, or \(P(A|B)\). */
const SPAN = /`[^`]{1,200}`|\\\(.{1,200}?\\\)|\$\$?[^\s$\d][^$]{0,200}(?<=\S)\$(?!\d)/g;
const PIPE = /(?<!\\)\|/g;

/** GitHub drops the cells that a row has too many of. Here, such a row's code and maths keep their pipes. */
export function withPipesEscaped(table: string): string {
  const rows = table.split("\n");
  const columns = cellsIn(rows[1] ?? "");
  const escaped = (row: string) => row.replace(SPAN, (span) => span.replace(PIPE, "\\|"));
  return rows.map((row) => (cellsIn(row) > columns ? escaped(row) : row)).join("\n");
}

function cellsIn(row: string): number {
  return row
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(PIPE).length;
}
