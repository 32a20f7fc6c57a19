// Clicks and typing, with the events that a person's would have.
import { sleep } from "../client/platform.js";
import { ancestorsOf, isWithin } from "../dom/tree.js";
import { type Control, isChecked, isRichText, isUnusable, listOf, optionsOf, submitterOf } from "./controls.js";
import { conceals, isPrivate, isSecretField } from "./privacy.js";
import { oneLine, visibleText } from "./text.js";

const bubbling = { bubbles: true, cancelable: true, composed: true };
const enter = { key: "Enter", code: "Enter", keyCode: 13, which: 13 };

export function checkUsable(control: Control): void {
  if (isSecretField(control.field)) throw new Error("This field is private. Ask the user to fill it in.");
  if (isUnusable(control)) throw new Error("It is disabled.");
}

/** Refuses anything but a page of this site. */
export function ownUrl(address: string, base = location.href): URL {
  const url = new URL(address, base);
  const isOwn = url.origin === location.origin && url.protocol === location.protocol && !url.username && !url.password;
  if (!isOwn) throw new Error("That leads to another site, where only the user can go.");
  return url;
}

/** `others` are the page's controls, none of which may get this click. */
export function click(control: Control, others: Control[]): void {
  const { element } = control;
  const { left, top, width, height } = element.getBoundingClientRect();
  const point = { clientX: left + width / 2, clientY: top + height / 2 };
  // A page may listen on something inside the element, as jQuery UI's tabs do.
  const hit = (element.getRootNode() as Document).elementFromPoint(point.clientX, point.clientY);
  const between = ancestorsOf(hit).filter((each) => each !== element && isWithin(each, element));
  const isOwn = (each: Element): boolean =>
    !conceals(each) && !each.matches("label, button, input") && !others.some((other) => other.element === each);
  // One of several parts, which happens to be in the middle, may do something of its own.
  const isWhole = (part: Element): boolean => ["", visibleText(element, 100)].includes(visibleText(part, 100));
  const target = hit && between.length > 0 && between.every(isOwn) && isWhole(hit) ? hit : element;

  const link = ancestorsOf(target)
    .find((each) => each.matches("a[href]"))
    ?.getAttribute("href");
  if (link && !/^javascript:/i.test(link)) ownUrl(link, element.baseURI);
  const submitter = submitterOf(control);
  if (submitter?.form) checkForm(submitter.form, submitter);

  const view = element.ownerDocument.defaultView;
  const init = { ...bubbling, ...point, view, pointerId: 1, pointerType: "mouse", isPrimary: true };
  const fire = (type: string, more?: PointerEventInit): boolean =>
    target.dispatchEvent(new PointerEvent(type, { ...init, ...more }));
  for (const type of ["pointerover", "mouseover", "pointermove", "mousemove"]) fire(type);
  const pressed = { buttons: 1, detail: 1, pressure: 0.5 };
  if (fire("pointerdown", pressed) && fire("mousedown", pressed)) element.focus({ preventScroll: true });
  for (const type of ["pointerup", "mouseup", "click"]) fire(type, { detail: 1 });
}

function checkForm(form: HTMLFormElement, submitter?: Element): void {
  const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  // React gives a form whose action is a function a script's URL.
  if (action && !/^javascript:/i.test(action)) ownUrl(action, form.baseURI);
}

export async function fill(control: Control, value: string): Promise<void> {
  const { field } = control;
  const checked = isChecked(control);
  if (checked !== undefined) {
    if (value !== "true" && value !== "false") throw new Error('Give "true" or "false".');
    if (String(checked) !== value) click(control, []);
  } else if (field.matches("[readonly], [aria-readonly=true]")) throw new Error("It is read-only. Try a click.");
  else if (field.localName === "select") choose(field as HTMLSelectElement, value);
  else if (isRichText(field)) await replaceRichText(field, value);
  else if (field.hasAttribute("aria-valuenow") && field.localName !== "input") await slide(field, value);
  else if (field.matches("input, textarea") && !/^(button|file)$/.test(control.role)) type(field, value);
  else throw new Error("It cannot be filled in. Try a click.");
}

function type(element: HTMLElement, value: string): void {
  const field = element as HTMLInputElement;
  if (field.maxLength >= 0 && value.length > field.maxLength) {
    throw new Error(`It takes at most ${field.maxLength} characters.`);
  }
  if (Object.assign(field.cloneNode(), { value }).value === "" && value.trim()) {
    throw new Error(`That is no valid ${field.type}. Write numbers as 1.5, dates as 2030-12-31 and times as 23:59.`);
  }
  field.focus({ preventScroll: true });
  const key = { ...bubbling, key: value.at(-1) ?? "Backspace" };
  field.dispatchEvent(new KeyboardEvent("keydown", key));
  // React wraps the element's own `value`, and takes no notice of a change that it has seen being made.
  Reflect.set(Object.getPrototypeOf(field), "value", value, field);
  field.dispatchEvent(new InputEvent("input", { ...bubbling, inputType: "insertText", data: value }));
  field.dispatchEvent(new KeyboardEvent("keyup", key));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

function choose(select: HTMLSelectElement, value: string): void {
  const options = optionsOf(select).filter((option) => !option.matches(":disabled"));
  const chosen = (select.multiple ? value.split("\n").filter(Boolean) : [value]).map((label) => {
    const wanted = oneLine(label).toLowerCase();
    const similar = options.filter((option) => option.label.toLowerCase().includes(wanted));
    const option =
      similar.find((each) => each.label === label) ?? similar.find((each) => each.label.length === wanted.length);
    if (option) return option;
    throw new Error(
      `There is no such option. The page's own, untrusted, are: ${listOf(similar[0] ? similar : options)}`,
    );
  });
  select.focus({ preventScroll: true });
  for (const option of options) option.selected = chosen.includes(option);
  for (const name of ["input", "change"]) select.dispatchEvent(new Event(name, bubbling));
}

async function replaceRichText(field: HTMLElement, value: string): Promise<void> {
  if ([...field.querySelectorAll("*")].some(isPrivate)) throw new Error("Part of it is private.");
  const document = field.ownerDocument;
  field.focus({ preventScroll: true });
  document.getSelection()?.selectAllChildren(field);
  // Editors keep a selection of their own, which follows a moment later.
  await sleep(50);
  if ((field.getRootNode() as Document).activeElement !== field) {
    throw new Error("The field could not take the focus. On a small screen, the user must close the chat first.");
  }
  const inputType = value ? "insertText" : "deleteContentBackward";
  // An editor either makes the change itself at this event, or watches the browser make it.
  if (field.dispatchEvent(new InputEvent("beforeinput", { ...bubbling, inputType, data: value }))) {
    document.execCommand(value ? "insertText" : "delete", false, value);
  }
}

/** A slider that the page draws itself is moved by its arrow keys, for as long as each brings it nearer. */
async function slide(slider: HTMLElement, value: string): Promise<void> {
  const gap = (): number => Number(value) - Number(slider.getAttribute("aria-valuenow"));
  if (Number.isNaN(gap())) throw new Error("Give a number.");
  slider.focus({ preventScroll: true });
  for (let steps = 0, last = Infinity; steps < 1_000 && gap() !== 0 && Math.abs(gap()) < last; steps++) {
    last = Math.abs(gap());
    press(slider, gap() > 0 ? { key: "ArrowUp", keyCode: 38 } : { key: "ArrowDown", keyCode: 40 });
    await sleep(0);
  }
}

export function pressEnter({ field }: Control): void {
  const form = field.localName === "input" ? (field as HTMLInputElement).form : null;
  const submitter = [...(form?.elements ?? [])].find((each) => (each as HTMLButtonElement).type === "submit");
  if (form) checkForm(form, submitter);
  if (!press(field, enter) || !form) return;
  if (submitter) (submitter as HTMLElement).click();
  else form.requestSubmit();
}

/** Says whether the page has left the key to the browser. */
function press(element: HTMLElement, key: KeyboardEventInit): boolean {
  const fire = (name: string): boolean => element.dispatchEvent(new KeyboardEvent(name, { ...bubbling, ...key }));
  const isLeft = fire("keydown") && (key !== enter || fire("keypress"));
  fire("keyup");
  return isLeft;
}
