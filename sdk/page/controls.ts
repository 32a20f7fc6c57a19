// What can be clicked or filled in, and how the outline says it.
import { getRole, isDisabled } from "dom-accessibility-api";
import { ancestorsOf } from "../dom/tree.js";
import { conceals, isOutOfSight, isPrivate, isReadable, isSecretField } from "./privacy.js";
import { accessibleName, oneLine, shorten, visibleText } from "./text.js";

export interface Control {
  /** What the person sees, and a click lands on. */
  element: HTMLElement;
  /** What holds the state. It differs for a label that stands for a hidden checkbox. */
  field: HTMLElement;
  /** An ARIA role, an input's type if that has no role, or "clickable". */
  role: string;
}

const widgetRoles =
  /^(button|link|checkbox|radio|switch|tab|option|treeitem|menuitem\w*|textbox|searchbox|combobox|slider|spinbutton)$/;
const nativeFields = "input, textarea, select";
/** They take the focus for the sake of what is in them. */
const containerRoles = /(dialog|menu|bar|list|listbox|tree|grid|group|panel|main|region|table)$/;

const nameLimit = 100;
const valueLimit = 2_000;
const optionLimit = 25;

export function controlOf(element: HTMLElement, hasPointer: boolean): Control | undefined {
  const field = element.localName === "label" ? (element as HTMLLabelElement).control : element;
  if (field !== element) return field && standsFor(field) ? { element, field, role: roleOf(field) } : undefined;
  const role = roleOf(element);
  if (widgetRoles.test(role) || element.matches(nativeFields)) return { element, field, role };
  if (containerRoles.test(role)) return undefined;
  // React gives `onclick` to each element that has an `onClick`, but also to its root, which has controls in it.
  const isClickable =
    hasPointer ||
    element.matches("a:not([name], [id])") ||
    (element.onclick && !element.matches(`html, body, :has(a, button, ${nativeFields})`)) ||
    Number(element.getAttribute("tabindex") ?? -1) >= 0;
  return isClickable ? { element, field, role: "clickable" } : undefined;
}

function standsFor(field: HTMLElement): boolean {
  const isToggle = field.matches("[type=checkbox], [type=radio]");
  return isToggle && !isPrivate(field) && (conceals(field) || isOutOfSight(field));
}

function roleOf(element: HTMLElement): string {
  if (isRichText(element)) return "textbox";
  return getRole(element) ?? (element.localName === "input" ? (element as HTMLInputElement).type : "");
}

export function isRichText(element: HTMLElement): boolean {
  return element.isContentEditable && !element.parentElement?.isContentEditable;
}

/** Whether what is inside it is its value, and so no part of the page's text. */
export function isField({ element }: Control): boolean {
  return element.matches(nativeFields) || isRichText(element);
}

export function nameOf(control: Control): string {
  const { element } = control;
  const attribute = (name: string): string => element.getAttribute(name) ?? "";
  const hint = attribute("placeholder") || attribute("aria-placeholder") || attribute("data-placeholder");
  // An editor's later classes say whether it is focused or empty, which must not make its reference stale.
  const classes = [...element.classList].slice(0, isField(control) ? 1 : undefined);
  const name =
    accessibleName(element) ||
    attribute("aria-label") ||
    (isField(control) ? hint || attribute("name") : visibleText(element, nameLimit)) ||
    // An icon with no name often has a telling class.
    (element.id ? `#${element.id}` : shorten(classes.map((each) => `.${each}`).join(""), 40));
  return shorten(oneLine(name), nameLimit);
}

export function isChecked({ field }: Control): boolean | undefined {
  if (field.matches("input:is([type=checkbox], [type=radio])")) return (field as HTMLInputElement).checked;
  return field.hasAttribute("aria-checked") ? field.getAttribute("aria-checked") === "true" : undefined;
}

export function isUnusable({ field }: Control): boolean {
  return isDisabled(field) || field.matches(":disabled");
}

export function statesOf(control: Control): string[] {
  const { field } = control;
  const says = (name: string): boolean => !/^(false|)$/.test(field.getAttribute(`aria-${name}`) ?? "");
  const states = {
    private: isSecretField(field),
    submits: submitterOf(control) !== undefined,
    checked: isChecked(control),
    selected: says("selected"),
    pressed: says("pressed"),
    current: says("current"),
    expanded: says("expanded") || field.matches("details[open] > summary"),
    collapsed: field.matches("[aria-expanded=false], details:not([open]) > summary"),
    disabled: isUnusable(control),
    readonly: says("readonly") || field.hasAttribute("readonly"),
    required: says("required") || field.hasAttribute("required"),
    invalid: says("invalid"),
  };
  return Object.entries(states).flatMap(([name, isSet]) => (isSet ? name : []));
}

export function optionsOf(select: HTMLSelectElement): HTMLOptionElement[] {
  return [...select.options].filter((option) => !option.hidden && isReadable(option));
}

/** The value, and a select's options. Empty if there is none, or if it may not be read. */
export function contentOf(control: Control): string {
  const { field } = control;
  if (isSecretField(field)) return "";
  if (field.localName !== "select") {
    const value = currentValue(control);
    return value && `=${JSON.stringify(shorten(value, valueLimit))}`;
  }
  const options = optionsOf(field as HTMLSelectElement);
  const chosen = options.flatMap(({ selected, label }) => (selected ? label : [])).join("\n");
  return `=${JSON.stringify(shorten(chosen, valueLimit))} of ${listOf(options)}`;
}

export function listOf(options: HTMLOptionElement[]): string {
  const labels = options.slice(0, optionLimit).map(({ label }) => shorten(label, nameLimit));
  const rest = options.length - labels.length;
  return JSON.stringify(labels.join("|")) + (rest > 0 ? ` and ${rest} more` : "");
}

function currentValue({ field, role }: Control): string {
  if (/^(button|checkbox|radio|switch|file)$/.test(role)) return "";
  if (field.matches("input, textarea")) return (field as HTMLInputElement).value;
  if (isRichText(field) || role === "combobox") return visibleText(field, valueLimit);
  return field.getAttribute("aria-valuetext") ?? field.getAttribute("aria-valuenow") ?? "";
}

/** The button that a click here would press, if that submits a form. Many forms are sent by a plain button's script. */
export function submitterOf({ element }: Control): HTMLButtonElement | undefined {
  const ancestors = ancestorsOf(element);
  const button = ancestors.find((each) => each.matches("button, input, [role=button]")) as
    | HTMLButtonElement
    | undefined;
  if (!button || !(button.form || ancestors.some((each) => each.matches("form, [role=form]")))) return undefined;
  if (button.form && /^(submit|image)$/.test(button.type)) return button;
  const isPartOfField = button.matches("[aria-haspopup], [aria-expanded], [aria-pressed]");
  return getRole(button) === "button" && !isPartOfField ? button : undefined;
}
