import mammoth from "mammoth";
import { createTextLimit, type Parts, pack, readOffice } from "../files/office.js";
import { dropHiddenText } from "./word-hidden-text.js";

/** The part of Mammoth's tree that is read here. */
interface Element {
  type: string;
  children?: Element[];
  value?: string;
  styleName?: string | null;
  /** One object for each level of each list. */
  numbering?: { isOrdered: boolean; level: string } | null;
  isStrikethrough?: boolean;
  verticalAlignment?: string;
  href?: string;
  altText?: string;
  checked?: boolean;
  colSpan?: number;
  rowSpan?: number;
}

interface Document extends Element {
  notes: { resolve(reference: Element): { body: Element[] } | null };
  comments: { authorName: string | null; body: Element[] }[];
}

/** Word's own limit. */
const mostColumns = 63;

/** A Word file as Markdown, or undefined if there is too much of it. */
export function textOfWord(data: Uint8Array): Promise<string | undefined> {
  return readOffice(data, async (parts) => {
    dropHiddenText(parts);
    const margins = marginsOf(parts);
    const text = markdownOf(await parse(parts));
    return [text, ...margins].filter(Boolean).join("\n\n");
  });
}

async function parse(parts: Parts): Promise<Document> {
  // Mammoth would drop an equation without a trace.
  const equation = /<m:(oMathPara|oMath)[ >](?:(?!<w:p[ >]).)*?<\/m:\1>/gs;
  for (const [path, xml] of parts) parts.set(path, xml.replace(equation, "<w:r><w:t>[Equation]</w:t></w:r>"));
  const bytes = await pack(parts);
  let found: Document | undefined;
  const transformDocument = (document: Document): Document => {
    found = document;
    // Its HTML is not wanted, and has no limit.
    return { ...document, children: [] };
  };
  // The first is read in a browser, and the second in Node.
  await mammoth.convertToHtml({ arrayBuffer: bytes, buffer: bytes as never }, { transformDocument });
  return found as Document;
}

/** Mammoth does not read headers and footers, in which a letter has its sender and its reference. */
function marginsOf(parts: Parts): Set<string> {
  const entities: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
  const margins = [...parts].flatMap(([path, xml]) => {
    const place = /^word\/(header|footer)\d*\.xml$/.exec(path)?.[1];
    if (!place) return [];
    const pieces = [...xml.matchAll(/<w:t(?: [^<>]*)?>([^<]*)|<\/w:p>|<w:(?:tab|br)\/>/g)].map(
      ([, text = " "]) => text,
    );
    const text = pieces.join("").replace(/&(\w+);/g, (entity, name) => entities[name] ?? entity);
    return text.trim() ? `[Page ${place}: ${text.replace(/\s+/g, " ").trim()}]` : [];
  });
  return new Set(margins);
}

function markdownOf(document: Document): string {
  const limited = createTextLimit();
  const notes: Element[][] = [];
  const counts = new Map<NonNullable<Element["numbering"]>, number>();
  const all = (elements: Element[] = []): string => elements.map(one).join("");

  function one(element: Element): string {
    const { type, children, href, altText } = element;
    switch (type) {
      case "text":
        return limited(element.value ?? "");
      case "tab":
        return "\t";
      case "break":
        return "\n";
      case "checkbox":
        return element.checked ? "[x] " : "[ ] ";
      case "image":
        return limited(altText ? `[Picture: ${altText}]` : "[Picture]");
      case "hyperlink":
        return href ? `[${all(children)}](${limited(href)})` : all(children);
      case "noteReference":
        return `[^${notes.push(document.notes.resolve(element)?.body ?? [])}]`;
      case "run":
        return run(element);
      case "paragraph":
        return paragraph(element);
      case "table":
        return table(element);
      default:
        return all(children);
    }
  }

  /** Only the styles that change what is meant: "10^3" is not "103". */
  function run({ children, isStrikethrough, verticalAlignment }: Element): string {
    const text = all(children);
    if (!text.trim() || text.startsWith("[^")) return text;
    const placed = verticalAlignment === "superscript" ? `^${text}` : text;
    return isStrikethrough ? `~~${placed}~~` : placed;
  }

  function paragraph({ children, styleName, numbering }: Element): string {
    const text = all(children).trim();
    if (!text) return "";
    const marker = numbering ? markerOf(numbering) : "";
    const heading = /^(?:title|heading ([1-6]))$/i.exec(styleName ?? "");
    if (heading) return `\n${"#".repeat(Number(heading[1] ?? 1))} ${marker}${text}\n\n`;
    return numbering ? `${"    ".repeat(Math.min(Number(numbering.level), 8))}${marker}${text}\n` : `\n${text}\n\n`;
  }

  function markerOf(numbering: NonNullable<Element["numbering"]>): string {
    for (const other of counts.keys()) if (other.level > numbering.level) counts.delete(other);
    if (!numbering.isOrdered) return "- ";
    counts.set(numbering, (counts.get(numbering) ?? 0) + 1);
    return `${counts.get(numbering)}. `;
  }

  /** A cell that spans rows is repeated in each, and one that spans columns is followed by empty cells. */
  function table({ children: rows = [] }: Element): string {
    let above: { text: string; rowsLeft: number }[] = [];
    const lines = rows.map(({ children: cells = [] }) => {
      const line: typeof above = [];
      const takeSpanning = (): void => {
        for (let cell = above[line.length]; cell?.rowsLeft; cell = above[line.length]) {
          line.push({ text: limited(cell.text), rowsLeft: cell.rowsLeft - 1 });
        }
      };
      for (const { children, colSpan = 1, rowSpan = 1 } of cells) {
        takeSpanning();
        const text = all(children).trim().replaceAll("|", "\\|").replace(/\n+/g, "<br>");
        for (let column = 0; column < Math.min(colSpan, mostColumns); column++) {
          line.push({ text: column === 0 ? text : "", rowsLeft: rowSpan - 1 });
        }
      }
      takeSpanning();
      above = line;
      return [`| ${line.map(({ text }) => text + limited(" |")).join(" ")}`, line.length] as const;
    });
    const [first = "", ...rest] = lines.map(([line]) => line);
    return `\n${[first, `|${" --- |".repeat(lines[0]?.[1] ?? 0)}`, ...rest].join("\n")}\n\n`;
  }

  const blocks = [
    all(document.children),
    ...notes.map((body, at) => `[^${at + 1}]: ${all(body).trim()}`),
    ...document.comments.map(({ authorName, body }) => `[Comment by ${authorName ?? "someone"}: ${all(body).trim()}]`),
  ];
  const text = blocks.join("\n\n").replace(/\n{3,}/g, "\n\n");
  return text.replaceAll("[Picture]", "").trim() && text.trim();
}
