import JSZip from "jszip";

// The least that Word and Excel would open, written by no library that reads it here.

const schemas = "http://schemas.openxmlformats.org";
const relation = `${schemas}/officeDocument/2006/relationships`;

function relations(targets: Record<string, string>[]) {
  const all = targets
    .flatMap(Object.entries)
    .map(([type, target], at) => `<Relationship Id="r${at}" Type="${relation}/${type}" Target="${target}"/>`);
  return `<Relationships xmlns="${schemas}/package/2006/relationships">${all.join("")}</Relationships>`;
}

export function zipOf(parts: Record<string, string>): Promise<Buffer> {
  const zip = new JSZip();
  for (const [path, text] of Object.entries(parts)) zip.file(path, text);
  return zip.generateAsync({ type: "nodebuffer", compression: "DEFLATE" });
}

function officeFile(main: string, parts: Record<string, string>) {
  const types = `<Types xmlns="${schemas}/package/2006/content-types"/>`;
  return zipOf({ "[Content_Types].xml": types, "_rels/.rels": relations([{ officeDocument: main }]), ...parts });
}

export const run = (text: string, style = "") =>
  `<w:r><w:rPr>${style}</w:rPr><w:t xml:space="preserve">${text}</w:t></w:r>`;
export const paragraph = (text: string, style = "") => `<w:p><w:pPr>${style}</w:pPr>${run(text)}</w:p>`;

/** `more` has the XML inside other parts, by the name of their root, such as "footnotes". */
export function wordFile(body: string, more: Record<string, string> = {}) {
  const spaces = `xmlns:w="${schemas}/wordprocessingml/2006/main" xmlns:m="${schemas}/officeDocument/2006/math"`;
  const parts = Object.entries({ document: `<w:body>${body}</w:body>`, ...more }).map(([root, xml]) => [
    `word/${root === "hdr" ? "header1" : root}.xml`,
    `<w:${root} ${spaces}>${xml}</w:${root}>`,
  ]);
  return officeFile("word/document.xml", Object.fromEntries(parts));
}

/** A sheet whose XML is empty is a chart. A cell's style `s` is 1 for the first of `formats`. */
export function excelFile(
  sheets: Record<string, string>,
  { formats = [""], strings = [""], from1904 = false, states = ["visible"] } = {},
) {
  const root = (name, xml) =>
    `<${name} xmlns="${schemas}/spreadsheetml/2006/main" xmlns:r="${relation}">${xml}</${name}>`;
  const each = (all, xmlOf) => all.map(xmlOf).join("");
  const list = each(
    Object.keys(sheets),
    (name, at) => `<sheet name="${name}" sheetId="${at + 1}" state="${states[at] ?? "visible"}" r:id="r${at}"/>`,
  );
  const codes = each(formats, (code, at) => `<numFmt numFmtId="${164 + at}" formatCode='${code}'/>`);
  const styles = each(formats, (_, at) => `<xf numFmtId="${164 + at}"/>`);
  const bodies = Object.values(sheets);
  return officeFile("xl/workbook.xml", {
    "xl/workbook.xml": root("workbook", `<workbookPr date1904="${Number(from1904)}"/><sheets>${list}</sheets>`),
    "xl/_rels/workbook.xml.rels": relations([
      ...bodies.map((xml, at) => ({ [xml ? "worksheet" : "chartsheet"]: `sheet${at}.xml` })),
      { styles: "styles.xml", sharedStrings: "strings.xml" },
    ]),
    "xl/styles.xml": root("styleSheet", `<numFmts>${codes}</numFmts><cellXfs><xf numFmtId="0"/>${styles}</cellXfs>`),
    "xl/strings.xml": root(
      "sst",
      each(strings, (text) => `<si><t>${text}</t></si>`),
    ),
    ...Object.fromEntries(bodies.map((xml, at) => [`xl/sheet${at}.xml`, root(xml ? "worksheet" : "chartsheet", xml)])),
  });
}

export const sheet = (...rows: string[]) =>
  `<sheetData>${rows.map((cells) => `<row>${cells}</row>`).join("")}</sheetData>`;
