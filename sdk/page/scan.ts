// One look at the page: its text and its controls, line by line.
import { type Area, rootsOf } from "./area.js";
import { type Control, controlOf, isField } from "./controls.js";
import { pointerSelector } from "./pointer.js";
import { conceals, isOutOfSight, isReadable } from "./privacy.js";
import { childrenOf, isBlock, isElement, visibleText } from "./text.js";

export interface PlacedControl extends Control {
  /** The heading that it comes under. */
  heading: string;
}

export type Line = (string | PlacedControl)[];

interface Owner {
  placed: PlacedControl;
  text: string;
}

/** What an element's ancestors say about it. */
interface Around {
  /** Selects what is given a pointing cursor. */
  pointers: string;
  cursor?: string;
  /** The control that it is in. */
  owner?: Owner;
  /** A table's row is one line, whatever blocks are in its cells. */
  isInRow?: boolean;
  /** Its text is a control's name, and so is said once, by that control. */
  isNaming?: boolean;
}

const headings = "h1, h2, h3, h4, h5, h6, [role=heading]";

/** Longer text goes on in another line, so that no line is too long for a result. */
const lineLength = 1_000;
const linePieces = 20;
/** A control with more text than this is a card, whose text is given beside it. */
const labelLength = 100;

export function scanPage(area: Area): Line[] {
  const lines: Line[] = [];
  let line: Line = [];
  let heading = "";

  function endLine(): void {
    if (line.some((piece) => typeof piece !== "string" || /[^\s|#]/.test(piece))) lines.push(line);
    line = [];
  }

  function write(text: string): void {
    if (!text) return;
    const last = line.at(-1);
    let rest = (typeof last === "string" ? line.pop() + text : text).replace(/\s+/g, " ");
    while (rest.length > lineLength) {
      const end = rest.lastIndexOf(" ", lineLength) + 1 || lineLength;
      line.push(rest.slice(0, end));
      endLine();
      rest = rest.slice(end);
    }
    line.push(rest);
  }

  function visit(element: HTMLElement, around: Around): void {
    const style = getComputedStyle(element);
    if (conceals(element, style) || isOutOfSight(element, style)) return;
    const isRow = element.matches("tr, [role=row]") && !element.querySelector("tr, [role=row]");
    const separate = (): void => (around.isInRow ? write(" ") : endLine());
    if (isBlock(element, style)) separate();
    if (element.matches(headings)) heading = visibleText(element, labelLength);
    write(markOf(element, around));

    const control = controlOf(element, hasPointer(element, style, around));
    const owner = control && add(control, around);
    const frame = element.localName === "iframe" && (element as HTMLIFrameElement).contentDocument;
    if (frame) visitRoots(frame, { popups: new Set() });
    else if (!control || !isField(control)) {
      const inside = {
        ...around,
        cursor: style.cursor,
        owner: owner ?? around.owner,
        isInRow: around.isInRow || isRow,
        isNaming: around.isNaming || (owner ? owner.text.length <= labelLength : isLabel(element)),
      };
      for (const child of childrenOf(element, style)) {
        if (isElement(child)) visit(child, inside);
        else if (child.nodeType === Node.TEXT_NODE && !inside.isNaming) write(child.nodeValue ?? "");
      }
    }
    if (isBlock(element, style)) separate();
  }

  /** A control, and a wrapper or an inner part that only looks clickable too, are listed as one. */
  function add(control: Control, { owner }: Around): Owner | undefined {
    const text = visibleText(control.element, labelLength);
    const isSame = owner !== undefined && text !== "" && text === owner.text;
    if (isSame && control.role === "clickable") return undefined;
    if (isSame && owner.placed.role === "clickable") return { placed: Object.assign(owner.placed, control), text };
    if (line.length > linePieces) endLine();
    const placed = { ...control, heading };
    line.push(placed);
    return { placed, text };
  }

  function visitRoots(document: Document, where: Area): void {
    const pointers = pointerSelector(document);
    for (const root of rootsOf(document, where)) {
      endLine();
      visit(root as HTMLElement, { pointers });
    }
    endLine();
  }

  visitRoots(document, area);
  return lines;
}

function hasPointer(element: Element, { cursor }: CSSStyleDeclaration, around: Around): boolean {
  if (cursor === "pointer" && around.cursor !== "pointer") return true;
  if (around.owner && around.owner.placed.role !== "clickable") return false;
  // A list is no control, so its cursor is meant for each of its items.
  const list = element.localName === "li" ? element.parentElement : null;
  return [element, list].some((each) => each?.matches(around.pointers));
}

function markOf(element: Element, { isNaming }: Around): string {
  if (isNaming) return "";
  if (element.matches(headings)) return "# ";
  if (element.matches(":is(td, th, [role$=cell], [role$=header]):not(:first-child)")) return "| ";
  if (element.matches("dialog, [role$=dialog]")) return `(dialog) ${element.getAttribute("aria-label") ?? ""} `;
  const alt = element.localName === "img" && element.getAttribute("alt");
  return alt ? `(image: ${alt})` : "";
}

function isLabel(element: Element): boolean {
  const field = element.localName === "label" && (element as HTMLLabelElement).control;
  if (!field || !isReadable(field) || field.matches("[aria-label], [aria-labelledby]")) return false;
  return visibleText(element, labelLength).length <= labelLength;
}

export function controlsIn(lines: Line[]): PlacedControl[] {
  return lines.flat().filter((piece) => typeof piece !== "string");
}
