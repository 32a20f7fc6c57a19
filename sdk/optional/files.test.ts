import { expect, test } from "vitest";
import { excelFile, paragraph, run, sheet, wordFile, zipOf } from "../../test/office-files.js";
import { prepareFile } from "./files.js";

/** The text that would be uploaded, or else the problem and its format. */
async function read(name: string, data) {
  const prepared = await prepareFile(new File([await data], name));
  return prepared.ready ? prepared.ready.text() : `${prepared.problem} ${prepared.format ?? ""}`.trim();
}

test("a Word file keeps its headings, lists, merged cells and notes, and not what was deleted", async () => {
  const item = (text, level) => paragraph(text, `<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="1"/></w:numPr>`);
  const cell = (text, style = "") => `<w:tc><w:tcPr>${style}</w:tcPr>${paragraph(text)}</w:tc>`;
  const level = (at) => `<w:lvl w:ilvl="${at}"><w:numFmt w:val="decimal"/></w:lvl>`;
  const body = [
    paragraph("Terms", '<w:pStyle w:val="berschrift2"/>'),
    `<w:p>${run("Çağrı: 10")}${run("3", '<w:vertAlign w:val="superscript"/>')}<w:del>${run(" gone")}</w:del>`,
    `<w:ins>${run(" € ")}</w:ins>${run("20", "<w:strike/>")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>`,
    item("One", 0) + item("Inner", 1) + paragraph("Aside") + item("Two", 0) + item("Inner", 1),
    `<w:tbl><w:tr>${cell("a|b", '<w:gridSpan w:val="2"/>')}${cell("c")}</w:tr>`,
    `<w:tr>${cell("tall", '<w:vMerge w:val="restart"/>')}${cell("1")}${cell("2")}</w:tr>`,
    `<w:tr>${cell("", "<w:vMerge/>")}${cell("3")}${cell("4")}</w:tr></w:tbl>`,
    "<w:p><m:oMath><m:r><m:t>x</m:t></m:r></m:oMath></w:p>",
  ];
  const file = wordFile(body.join(""), {
    styles: '<w:style w:type="paragraph" w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>',
    numbering: `<w:abstractNum w:abstractNumId="0">${level(0)}${level(1)}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>`,
    footnotes: `<w:footnote w:id="2">${paragraph("Before tax.")}</w:footnote>`,
    hdr: paragraph("Welt &amp; Co"),
  });
  expect((await read("offer", file)).split("\n\n")).toEqual([
    "## Terms",
    "Çağrı: 10^3 € ~~20~~[^1]",
    "1. One\n    1. Inner",
    "Aside",
    "2. Two\n    1. Inner",
    "| a\\|b |  | c |\n| --- | --- | --- |\n| tall | 1 | 2 |\n| tall | 3 | 4 |",
    "[Equation]",
    "[^1]: Before tax.",
    "[Page header: Welt & Co]",
  ]);
});

test("an Excel file keeps each sheet's cells in their places, with formulas and merges", async () => {
  const orders = sheet(
    '<c r="A1" t="s"><v>0</v></c>',
    '<c r="A4"><v>0</v></c><c r="C4"><f>A4+1</f><v>1</v></c><c r="D4"><f>C4*2</f><v/></c>',
    '<c r="A5" t="b"><v>0</v></c><c r="C5" t="e"><v>#DIV/0!</v></c>',
    '<c r="XFD1048576" s="1"/>',
  );
  const merged = '<mergeCells><mergeCell ref="A1:C1"/></mergeCells>';
  const sheets = { Orders: orders + merged, Chart: "", Blank: sheet(), Größe: sheet('<c r="B2"><v>42</v></c>') };
  expect((await read("orders.xlsx", excelFile(sheets, { strings: ['Q1, "all"'] }))).split("\n")).toEqual([
    ...["# Sheet: Orders", "Row,A,C,D", '1,"Q1, ""all""",,', "4,0,1,=C4*2", "5,FALSE,#DIV/0!,"],
    ...["Merged: A1:C1", "Formulas: C4 =A4+1", ""],
    ...["# Sheet: Größe", "Row,B", "2,42"],
  ]);
});

test("hidden sheets, rows and columns are left out, and the model is told so", async () => {
  const prices = [
    '<cols><col min="2" max="3" hidden="1"/></cols><sheetData>',
    '<row r="1"><c r="A1"><v>1</v></c><c r="B1"><f>600+66</f><v>666</v></c><c r="C1"><v>666</v></c><c r="D1"><v>2</v></c></row>',
    '<row r="2" hidden="1"><c r="A2"><f>600+66</f><v>666</v></c></row>',
    '<row r="3"><c r="A3"><v>3</v></c></row></sheetData>',
  ].join("");
  const secret = sheet('<c r="A1"><v>666</v></c>');
  const file = excelFile(
    { Prices: prices, Pay: secret, Keys: secret },
    { states: ["visible", "hidden", "veryHidden"] },
  );
  expect((await read("prices.xlsx", file)).split("\n")).toEqual([
    ...["# Sheet: Prices", "Row,A,D", "1,1,2", "3,3,", "Hidden rows left out: 1", "Hidden columns left out: 2", ""],
    ...["# A hidden sheet is left out", "", "# A hidden sheet is left out"],
  ]);
});

test("a Word file's hidden text is left out", async () => {
  const runs = [
    run("Our"),
    run(" lowest", "<w:vanish/>"),
    run(" price", '<w:vanish w:val="0"/>'),
    run(" is 9", '<w:rPrChange w:id="1"><w:rPr><w:vanish/></w:rPr></w:rPrChange>'),
  ];
  const file = wordFile(`<w:p><w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr>${runs.join("")}</w:p>`, {
    hdr: `<w:p>${run("Offer")}${run(" draft", '<w:vanish w:val="true"/>')}</w:p>`,
  });
  expect(await read("offer.docx", file)).toBe("Our price is 9\n\n[Page header: Offer]");
});

test("text that its style hides is left out, unless its own formatting shows it", async () => {
  const style = (id, xml) => `<w:style w:type="character" w:styleId="${id}">${xml}</w:style>`;
  const styles = [
    style("Answer", '<w:basedOn w:val="Note"/>'),
    style("Note", '<w:basedOn w:val="Answer"/><w:rPr><w:vanish/></w:rPr>'),
    style("Hint", '<w:basedOn w:val="Note"/><w:rPr><w:vanish w:val="0"/></w:rPr>'),
  ];
  const styled = (text, id) => run(text, `<w:rStyle w:val="${id}"/>`);
  const body = [
    `<w:p>${run("Two and two:")}${styled(" four", "Answer")}${styled(" count", "Hint")}</w:p>`,
    `<w:p><w:pPr><w:pStyle w:val="Note"/></w:pPr>${run("For teachers. ")}${run("Page 1", '<w:vanish w:val="0"/>')}</w:p>`,
    `<w:p>${run("The end")}</w:p>`,
  ];
  const file = wordFile(body.join(""), { styles: styles.join("") });
  expect(await read("quiz.docx", file)).toBe("Two and two: count\n\nPage 1\n\nThe end");
});

test.for([
  [45323, "dd/mm/yyyy", "2024-02-01"],
  [43861, "mm-dd-yy", "2024-02-01", true],
  [45323.545219907, "yyyy-mm-dd h:mm", "2024-02-01 13:05:07"],
  [0.395833333, "h:mm AM/PM", "09:30:00"],
  [1.5, "[h]:mm", "36:00:00"],
  [62.5, "[h]:mm", "1500:00:00"],
  [0.075, "0%", "7.5%"],
  [0.1 + 0.2, "General", "0.3"],
  [1234567890123456, "0.00E+00", "1234567890123456"],
  [501, "00000", "00501"],
  [-1234.567, "#,##0.00 [$€-407];[Red]-#,##0.00 [$€-407]", "-1234.567 €"],
  [5, '_("$"* #,##0.00_)', "5 $"],
  [3, '0 "days"', "3 days"],
  [2500000, '0.0,,"M"', "2500000"],
])("a cell of %d in the format %s reads %s", async ([value, format, text, from1904]) => {
  const file = excelFile({ S: sheet(`<c r="A1" s="1"><v>${value}</v></c>`) }, { formats: [format], from1904 });
  expect(await read("a.xlsx", file)).toBe(`# Sheet: S\nRow,A\n1,${text}`);
});

const long = "x".repeat(30_000);
const many = (xmlOf) => Array.from({ length: 20_000 }, (_, at) => xmlOf(at + 1)).join("");

test.for([
  ["XML", () => wordFile(paragraph("a") + " ".repeat(2 ** 24))],
  ["text", () => wordFile(paragraph("ç".repeat(140_000)))],
  [
    "one note, cited again and again",
    () =>
      wordFile(`<w:p><w:r>${many(() => '<w:footnoteReference w:id="2"/>')}</w:r></w:p>`, {
        footnotes: `<w:footnote w:id="2">${paragraph(long)}</w:footnote>`,
      }),
  ],
  [
    "one string in many cells",
    () => excelFile({ S: sheet(many((row) => `<c r="A${row}" t="s"><v>0</v></c>`)) }, { strings: [long] }),
  ],
  ["cells far apart", () => excelFile({ S: sheet(many((row) => `<c r="XFD${row}"><v>1</v></c>`)) })],
])("a small file that expands to too much is refused: %s", async ([, make]) => {
  expect(await read("small", make())).toBe("too-much-text");
});

const bytes = (text: string) => Buffer.from(text, "latin1");
const compound = (stream: string) =>
  Buffer.concat([Buffer.from("d0cf11e0a1b11ae1", "hex"), Buffer.from(stream, "utf16le")]);

test.for([
  ["IMG_1.HEIC", bytes("\0\0\0\x18ftypmif1"), "image-format HEIC"],
  ["renamed.jpg", bytes("\0\0\0\x18ftypheic"), "image-format HEIC"],
  ["scan", bytes("II*\0\x08\0\0\0"), "image-format TIF"],
  ["clip.mov", bytes("\0\0\0\x14ftypqt  "), "video MOV"],
  ["memo.m4a", bytes("\0\0\0\x1cftypM4A \0\0\x02\0"), "audio M4A"],
  ["old.doc", compound("WordDocument"), "document-format DOC"],
  ["renamed.xlsx", compound("Workbook"), "spreadsheet-format XLS"],
  ["pay.xlsx", compound("EncryptedPackage"), "locked XLSX"],
  ["talk.pptx", zipOf({ "ppt/presentation.xml": "" }), "slides-format PowerPoint"],
  ["letter.odt", zipOf({ "content.xml": "" }), "document-format ODT"],
  ["all.zip", zipOf({ "word/document.xml": "" }), "archive ZIP"],
  ["cut.docx", wordFile(paragraph("a")).then((file) => file.subarray(0, 300)), "damaged Word"],
  ["blank.docx", wordFile("<w:p/>"), "no-text Word"],
  ["setup.exe", bytes("MZ\x90\0\x03"), "other-format EXE"],
  ["blob", bytes("\x01\xff"), "unknown-format"],
  ["export.csv", bytes("caf\xe9"), "encoding"],
  ["export.xls", Buffer.from("\uFEFFa\tb\r\n", "utf16le"), "a\tb\n"],
  ["nothing.txt", bytes("\xef\xbb\xbf"), "empty"],
])("%s is named for what it is", async ([name, data, expected]) => {
  expect(await read(name, data)).toBe(expected);
});

test("an encrypted PDF can be sent, with a warning", async () => {
  const warningOf = async (trailer) => (await prepareFile(new File([`%PDF-1.7\n${trailer}`], "a.pdf"))).mayBeLocked;
  expect([await warningOf("<< /Encrypt 5 0 R >>"), await warningOf("(About /Encrypt)")]).toEqual([true, undefined]);
});
