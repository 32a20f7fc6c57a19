// A reference stands for one element with one meaning. Frameworks reuse elements, so that the "Delete" of one row
// becomes that of the next: such an element gets a new reference, and the old one fails.
import { createSlot } from "../client/storage.js";
import { ancestorsOf } from "../dom/tree.js";
import { nameOf, submitterOf } from "./controls.js";
import { isReadable, isSecretField, withoutCardNumbers } from "./privacy.js";
import type { PlacedControl } from "./scan.js";
import { oneLine, shorten, visibleText } from "./text.js";

/** A control as the model was told of it, and as the person is shown it. */
export interface Reference {
  ref: string;
  name: string;
  role: string;
  /** Whether a click on it submits a form. */
  submits: boolean;
  /** The words of its row or card, which tell it from others of the same name. */
  item: string;
  element: WeakRef<HTMLElement>;
  meaning: string;
}

/** A dialog with fields is left out, since its error messages change nothing about its buttons. */
const items =
  "tr, li, article, [role=row], [role=listitem], :is(dialog, [role$=dialog]):not(:has(input, textarea, select))";
const valued = "textarea, select, input:not([type=checkbox], [type=radio], [type=button], [type=submit])";
/** What a person reads in a row besides its text. */
const wordless = `${valued}, img[alt]`;
const itemLength = 200;
/** From "a000" to "z000". */
const [firstNumber, numbers] = [10 * 36 ** 3, 25 * 36 ** 3];

export type References = ReturnType<typeof createReferences>;

export function createReferences() {
  const byRef = new Map<string, Reference>();
  const latest = new WeakMap<Element, Reference>();
  const forgetting = new FinalizationRegistry<string>((ref) => byRef.delete(ref));
  // All of a browser's pages count on from one another, so none takes another's reference for its own.
  const counter = createSlot<number>("sidecall", "page-reference");

  return {
    get: (ref: string): Reference | undefined => byRef.get(ref),
    of(control: PlacedControl): Reference {
      const { element, role } = control;
      const [name, submits] = [withoutCardNumbers(nameOf(control)), submitterOf(control) !== undefined];
      const meaning = JSON.stringify([name, submits, surroundingsOf(control)]);
      const known = latest.get(element);
      if (known?.meaning === meaning) return known;
      // Another device begins somewhere else.
      const number = counter.get() ?? firstNumber + Math.floor(Math.random() * numbers);
      counter.set(number + 1);
      const item = shorten(oneLine(itemAround(element).replace(name, "")), 60);
      const reference = { ref: number.toString(36), name, role, submits, item, element: new WeakRef(element), meaning };
      byRef.set(reference.ref, reference);
      latest.set(element, reference);
      forgetting.register(element, reference.ref);
      return reference;
    },
  };
}

/** All but its name that says what a control acts on. */
export function surroundingsOf({ element, role, heading }: PlacedControl): string[] {
  const { pathname, search, hash } = location;
  const route = pathname + search + (/^#!?\//.test(hash) ? hash : "");
  const form = (element as HTMLButtonElement).form?.getAttribute("action");
  return [role, route, heading, itemAround(element), element.getAttribute("href") ?? form ?? ""];
}

/** The first words of the row, card or question that a control is in. */
function itemAround(element: Element): string {
  const own = visibleText(element, itemLength);
  let marks = "";
  for (const ancestor of ancestorsOf(element).slice(1)) {
    if (ancestor.matches("main, body, nav, ul, ol, table")) break;
    if (!ancestor.matches(items) && !isRepeated(ancestor, element)) continue;
    const text = visibleText(ancestor, itemLength);
    if (ancestor.querySelector(wordless) && hasTwin(ancestor, text, element)) marks = marksOf(ancestor, element);
    if (text !== own) return shorten(oneLine(`${marks} ${text}`), itemLength);
  }
  return shorten(oneLine(marks), itemLength);
}

/** Whether the box beside this one is of its kind, and has a control of this one's kind. */
function isRepeated(box: Element, control: Element): boolean {
  return boxesBeside(box).some((other) => hasControl(other, control, isAlike));
}

/** Whether the box beside this one has the same words, as in a list whose rows are all fields. */
function hasTwin(box: Element, text: string, control: Element): boolean {
  const isSame = (one: Element, other: Element): boolean =>
    ["aria-label", "placeholder"].every((name) => one.getAttribute(name) === other.getAttribute(name));
  return boxesBeside(box).some(
    (other) => hasControl(other, control, isSame) && visibleText(other, itemLength) === text,
  );
}

/** What tells a row from its twins. Filling in a row changes its values, so for a field it is the row's place. */
function marksOf(row: Element, control: Element): string {
  if (control.matches(valued)) {
    const rows = Array.prototype.filter.call(row.parentNode?.children, (each) => isAlike(each, row));
    return `${rows.indexOf(row) + 1}/${rows.length}`;
  }
  const parts = [...row.querySelectorAll(wordless)].filter((each) => isReadable(each) && !isSecretField(each));
  return parts.map((each) => (each as HTMLImageElement).alt || (each as HTMLInputElement).value).join(" ");
}

function boxesBeside(box: Element): Element[] {
  return [box.previousElementSibling, box.nextElementSibling].flatMap((other) =>
    other && isAlike(other, box) ? other : [],
  );
}

function hasControl(box: Element, control: Element, matches: (one: Element, other: Element) => boolean): boolean {
  return Array.prototype.some.call(box.getElementsByTagName(control.localName), (each) => matches(each, control));
}

function isAlike(one: Element, other: Element): boolean {
  return one.localName === other.localName && one.classList[0] === other.classList[0];
}
