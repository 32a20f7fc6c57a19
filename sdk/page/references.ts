// A reference stands for one element with one meaning. Frameworks reuse elements, so that the "Delete" of one row
// becomes that of the next: such an element gets a new reference, and the old one fails.
import { createSlot } from "../client/storage.js";
import { ancestorsOf } from "../dom/tree.js";
import { nameOf, submitterOf } from "./controls.js";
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
      const [name, submits] = [nameOf(control), submitterOf(control) !== undefined];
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
  for (const ancestor of ancestorsOf(element).slice(1)) {
    if (ancestor.matches("main, body, nav, ul, ol, table")) break;
    const text = ancestor.matches(items) || isRepeated(ancestor, element) ? visibleText(ancestor, itemLength) : own;
    if (text !== own) return shorten(oneLine(text), itemLength);
  }
  return "";
}

/** Whether the box beside this one is of its kind, and has a control of this one's kind. */
function isRepeated(box: Element, control: Element): boolean {
  const isAlike = (one: Element, other: Element): boolean =>
    one.localName === other.localName && one.classList[0] === other.classList[0];
  return [box.previousElementSibling, box.nextElementSibling].some(
    (other) =>
      other &&
      isAlike(other, box) &&
      Array.prototype.some.call(other.getElementsByTagName(control.localName), (each) => isAlike(each, control)),
  );
}
