// What the assistant may not read or write. The outline, names and actions all ask here.
import { ancestorsOf } from "../dom/tree.js";

/** The app's private parts, and the chat. */
const offLimits = "[data-sidecall-private], .sc-root, .sc-layer, .sc-mount";
const hidden = "[aria-hidden=true], [inert]";
/** A page that draws its own checkbox lays the real one over it, unseen. */
const drawnByPage = "input:is([type=checkbox], [type=radio], [type=range]), select";

const fields = "input, textarea, select";
const namingAttributes = ["name", "id", "placeholder", "aria-label", "title", "label"];
const secretPurpose = /\b(cc-|(current|new)-password|one-time-code)/i;
const secretWords =
  /pass(word|wd|code|phrase)|\b(pwd|pin|otp|cvc|cvv|csc|iban)\d?\b|\b(card|cc) ?(num|no\b|holder|exp|code)|(credit|debit) ?card|(security|sort) code|(routing|account) number|\bmm ?\/ ?yy|\b(api|secret) ?key|client ?secret/i;

/** "Show password" changes a field's type, and not what it holds. */
const knownSecrets = new WeakSet<Element>();

/** Whether this element hides all that is in it. It does not look at ancestors. */
export function conceals(element: Element, style = getComputedStyle(element)): boolean {
  if (element.matches(`${offLimits}, ${hidden}`) || style.visibility !== "visible") return true;
  if (style.opacity === "0" && !element.matches(drawnByPage)) return true;
  // These are shown, and yet have no box.
  if (style.display === "contents" || element.matches("option, optgroup, svg title")) return style.display === "none";
  return !element.checkVisibility();
}

/** Whether it is drawn where nobody sees it: collapsed, clipped away or off the page. It may still name a control. */
export function isOutOfSight(element: Element, style = getComputedStyle(element)): boolean {
  const clips = style.overflow !== "visible" || style.clipPath !== "none" || style.clip !== "auto";
  const floats = style.position === "absolute" || style.position === "fixed";
  if ((!clips && !floats) || element.matches(`html, body, ${drawnByPage}`)) return false;
  const { width, height, right, bottom } = element.getBoundingClientRect();
  if (clips && (width <= 1 || height <= 1)) return true;
  // What is only scrolled away has no negative offset of its own.
  const isPushedOff = (end: number, offset: string): boolean => end <= 0 && Number.parseFloat(offset) < -500;
  return floats && (isPushedOff(right, style.left) || isPushedOff(bottom, style.top));
}

export function isReadable(element: Element): boolean {
  return !ancestorsOf(element).some((each) => conceals(each));
}

export function isPrivate(element: Element): boolean {
  return ancestorsOf(element).some((each) => each.matches(offLimits));
}

/** A field for a password or for payment details, by what it declares or by what it is called. */
export function isSecretField(element: Element): boolean {
  if (!element.matches(fields)) return false;
  const field = element as HTMLInputElement;
  if (/^(button|submit|reset|image|checkbox|radio)$/.test(field.type)) return false;
  // A design system's field is an input inside a custom element, which is what has the name.
  const named = [field, ...[(field.getRootNode() as ShadowRoot).host].filter(Boolean)];
  const attributes = named.flatMap((each) => namingAttributes.map((name) => each.getAttribute(name)));
  const labellers = [...(field.labels ?? []), ...labellersOf(field)];
  const labels = (labellers.length > 0 ? labellers : captionsOf(field)).map((label) => textOf(label).slice(0, 100));
  const words = [...attributes, ...labels].join(", ").replace(/[_.[\]-]|(?<=[a-z])(?=[A-Z])/g, " ");
  const isSecret =
    field.type === "password" ||
    secretPurpose.test(field.getAttribute("autocomplete") ?? "") ||
    secretWords.test(words) ||
    isCardNumber(field.value) ||
    /disc|circle|square/.test(getComputedStyle(field).getPropertyValue("-webkit-text-security"));
  if (isSecret) knownSecrets.add(field);
  return knownSecrets.has(field);
}

/** Many forms only put a few words before the field, or before the cell or the wrappers that it is first in. */
function captionsOf(field: Element): Node[] {
  for (const box of ancestorsOf(field).slice(0, 4)) {
    const before = [box.previousSibling, box.previousElementSibling].filter((node) => node !== null);
    if (box !== field && box.previousElementSibling?.querySelector(fields)) break;
    if (before.some(textOf) || box.previousElementSibling?.matches(fields)) {
      return before.filter((node) => textOf(node).length <= 30);
    }
  }
  return [];
}

function textOf(node: Node): string {
  return node.textContent?.trim() ?? "";
}

/** Of a card number in a text, only the last four digits stay, as on a receipt. */
export function withoutCardNumbers(text: string): string {
  const grouped = /\b\d{4}([ -]?)(\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})\b/g;
  return text.replace(grouped, (digits) => (isCardNumber(digits) ? `•••• ${digits.slice(-4)}` : digits));
}

/** By its form and its Luhn check digit, so in any language. */
function isCardNumber(value: string): boolean {
  const digits = value.replace(/[ -]/g, "");
  if (!/^(3[47]\d{13}|[2-6]\d{15})$/.test(digits)) return false;
  const weighted = [...digits].reverse().map((digit, index) => Number(digit) * (index % 2 ? 2 : 1));
  return weighted.reduce((sum, each) => sum + (each > 9 ? each - 9 : each), 0) % 10 === 0;
}

export function labellersOf(element: Element): Element[] {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  return ids.flatMap((id) => (element.getRootNode() as Document).getElementById(id) ?? []);
}
