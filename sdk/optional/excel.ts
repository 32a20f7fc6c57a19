import type { Cell, CellValue, Sheet } from "hucre";
import { cellRef, colToLetter, parseCellRef, rangeRef, readXlsx } from "hucre/xlsx";
import * as limits from "../contract/limits.js";
import { createTextLimit, type Parts, pack, readOffice, TooMuch } from "../files/office.js";

const mostFormulas = 100;

/** An Excel file's sheets as CSV, or undefined if there is too much of it. */
export function textOfExcel(data: Uint8Array): Promise<string | undefined> {
  return readOffice(data, async (parts) => {
    trimSheets(parts);
    // The library refuses a file with a sheet that is only a chart, and reads that as an empty worksheet.
    const rels = "xl/_rels/workbook.xml.rels";
    parts.set(rels, parts.get(rels)?.replace(/(?<=relationships\/)(chart|dialog)sheet/g, "worksheet") ?? "");
    const { sheets, dateSystem } = await readXlsx(await pack(parts), { readStyles: true });
    const limited = createTextLimit();
    const filled = sheets.flatMap((sheet) => textOfSheet(sheet, dateSystem === "1904", limited) ?? []);
    return filled.join("\n\n");
  });
}

/** The library fills in the rectangle from A1 to the last cell, so cells that have only a style go, and the rest is measured. */
function trimSheets(parts: Parts): void {
  let room = limits.spreadsheetCells;
  for (const [path, whole] of parts) {
    if (!whole.includes("sheetData")) continue;
    const xml = whole.replace(/<c r="\w+"[^<>]*(\/>|><\/c>)(?=\s*(<c r=|<\/row>))/g, "");
    parts.set(path, xml);
    let [rows, columns] = [0, 0];
    for (const [, name = ""] of xml.matchAll(/\sr\s*=\s*["']([A-Za-z]+\d+)/g)) {
      const { row, col } = parseCellRef(name);
      [rows, columns] = [Math.max(rows, row + 1), Math.max(columns, col + 1)];
    }
    room -= rows * columns;
    if (room < 0) throw new TooMuch();
  }
}

/** Rows and columns keep their numbers and letters, so that the user and the model can speak of a cell. */
function textOfSheet(sheet: Sheet, isFrom1904: boolean, limited: (text: string) => string): string | undefined {
  if (sheet.hidden || sheet.veryHidden) return "# A hidden sheet is left out";
  const used = new Set<number>();
  const left = { rows: new Set<number>(), columns: new Set<number>() };
  const rows = sheet.rows.flatMap((values, row) => {
    const texts = new Map<number, string>();
    for (const [column, value] of values.entries()) {
      const text = textOfCell(value, sheet.cells?.get(`${row},${column}`), isFrom1904);
      if (!text) continue;
      if (isHidden(sheet, row, column)) {
        if (sheet.rowDefs?.get(row)?.hidden) left.rows.add(row);
        else left.columns.add(column);
        continue;
      }
      texts.set(column, limited(/[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text));
      used.add(column);
    }
    return texts.size > 0 ? { row, texts } : [];
  });
  if (rows.length + left.rows.size + left.columns.size === 0) return undefined;
  const columns = [...used].sort((one, other) => one - other);
  return [
    `# Sheet: ${sheet.name}`,
    ["Row", ...columns.map(colToLetter)].join(),
    ...rows.map(
      ({ row, texts }) => `${row + 1}${columns.map((each) => limited(",") + (texts.get(each) ?? "")).join("")}`,
    ),
    ...Object.entries(left).flatMap(([name, { size }]) => (size > 0 ? `Hidden ${name} left out: ${size}` : [])),
    ...remarksOn(sheet, limited),
  ].join("\n");
}

/** The user sends what they see, and may not know what else their file holds. */
function isHidden({ rowDefs, columns }: Sheet, row: number, column: number): boolean {
  return Boolean(rowDefs?.get(row)?.hidden || columns?.[column]?.hidden);
}

function remarksOn(sheet: Sheet, limited: (text: string) => string): string[] {
  const { merges = [], cells = [] } = sheet;
  const each = (read: (cell: Cell) => string | undefined): string[] =>
    [...cells].flatMap(([key, cell]) => {
      const [row = 0, column = 0] = key.split(",").map(Number);
      const text = read(cell);
      return text && !isHidden(sheet, row, column) ? `${cellRef(row, column)} ${text}` : [];
    });
  const formulas = each(({ formula, value }) => (formula && value !== null ? `=${formula}` : undefined));
  const remarks = {
    Merged: merges.map(({ startRow, startCol, endRow, endCol }) => rangeRef(startRow, startCol, endRow, endCol)),
    Formulas: formulas.length > mostFormulas ? [...formulas.slice(0, mostFormulas), "and more"] : formulas,
    Links: each(({ hyperlink, value }) => (hyperlink?.target === value ? undefined : hyperlink?.target)),
    Notes: each(({ comment }) => comment?.text),
    "Text boxes": sheet.textBoxes?.map(({ text }) => text) ?? [],
  };
  return Object.entries(remarks).flatMap(([name, all]) =>
    all.length > 0 ? `${name}: ${all.map(limited).join("; ")}` : [],
  );
}

function textOfCell(value: CellValue, cell: Cell | undefined, isFrom1904: boolean): string {
  // A program that writes a file does not work its formulas out.
  if (value === null) return cell?.formula ? `=${cell.formula}` : "";
  const format = cell?.style?.numFmt ?? "";
  if (value instanceof Date) return textOfTime(value, format, isFrom1904);
  if (typeof value === "number") return textOfNumber(value, format);
  return typeof value === "boolean" ? `${value}`.toUpperCase() : value;
}

/** Never rounded for show, and written one way in every country. Of its format, it keeps the unit and leading zeros. */
function textOfNumber(value: number, format: string): string {
  const [first = ""] = format.replace(/[_*]./g, "").split(";");
  // Excel keeps 15 digits, and so shows 0.1 + 0.2 as 0.3.
  const digits = (number: number): string =>
    `${Number.isSafeInteger(number) ? number : Number(number.toPrecision(15))}`;
  if (first.replace(/"[^"]*"|\\./g, "").includes("%")) return `${digits(value * 100)}%`;
  if (/^0+$/.test(first) && Number.isInteger(value) && value >= 0) return digits(value).padStart(first.length, "0");
  const bare = first.replace(/\[\$([^\]-]*)[^\]]*\]/g, '"$1"');
  // After a comma that divides by a thousand, a word such as "M" belongs to the divided number.
  const words = /[0#],+(?![0#,])/.test(bare) ? [] : bare.split('"').filter((_, at) => at % 2 === 1);
  const unit = words.find((word) => /[\p{L}\p{Sc}%]/u.test(word)) ?? /\p{Sc}/u.exec(bare)?.[0];
  return unit ? `${digits(value)} ${unit.trim()}` : digits(value);
}

/** In ISO 8601. Excel keeps a time of day, or a length of time, as a moment after its first day. */
function textOfTime(date: Date, format: string, isFrom1904: boolean): string {
  if (Number.isNaN(date.getTime())) return "#####";
  const seconds = Math.round(date.getTime() / 1000);
  const [day = "", time = ""] = new Date(seconds * 1000).toISOString().split(/T|\./);
  const elapsed = seconds - (isFrom1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 31)) / 1000;
  if (/\[[hms]+\]/i.test(format) || (elapsed >= 0 && elapsed < 86_400)) {
    // Excel counts a 29 February in 1900, which the library has taken out.
    const total = Math.abs(elapsed) + (!isFrom1904 && elapsed >= 60 * 86_400 ? 86_400 : 0);
    const parts = [total / 3600, (total / 60) % 60, total % 60].map((part) => `${Math.floor(part)}`.padStart(2, "0"));
    return (elapsed < 0 ? "-" : "") + parts.join(":");
  }
  return time === "00:00:00" ? day : `${day} ${time}`;
}
