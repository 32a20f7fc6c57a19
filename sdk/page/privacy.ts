// What the assistant may not read or write. The outline, names and actions all ask here.
import { ancestorsOf } from "../dom/tree.js";

/** The app's private parts, and the chat. */
const offLimits = "[data-sidecall-private], .sc-root, .sc-layer, .sc-mount";
const hidden = "[aria-hidden=true], [inert]";
/** A page that draws its own checkbox lays the real one over it, unseen. */
const drawnByPage = "input:is([type=checkbox], [type=radio], [type=range]), select";

const secretPurpose = /\b(cc-|(current|new)-password|one-time-code)/i;
const secretWords =
  /pass(word|wd|code|phrase)|\b(pwd|pin|otp|cvc|cvv|csc|iban)\d?\b|\b(card|cc) ?(num|no\b|holder|exp|code)|(credit|debit) ?card|(security|sort) code|(routing|account) number|\bmm ?\/ ?yy/i;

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
  if (!element.matches("input, textarea, select")) return false;
  const field = element as HTMLInputElement;
  if (/^(button|submit|reset|image|checkbox|radio)$/.test(field.type)) return false;
  const attributes = ["name", "id", "placeholder", "aria-label"].map((name) => field.getAttribute(name));
  const labellers = [...(field.labels ?? []), ...labellersOf(field)];
  // Many forms only put the words before the field.
  const before = [field.previousSibling, field.previousElementSibling].filter(
    (node) => (node?.textContent ?? "").trim().length <= 30,
  );
  const labels = (labellers.length > 0 ? labellers : before).map((label) => label?.textContent?.trim().slice(0, 100));
  const words = [...attributes, ...labels].join(", ").replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, " ");
  const isSecret =
    field.type === "password" ||
    secretPurpose.test(field.getAttribute("autocomplete") ?? "") ||
    secretWords.test(words) ||
    /disc|circle|square/.test(getComputedStyle(field).getPropertyValue("-webkit-text-security"));
  if (isSecret) knownSecrets.add(field);
  return knownSecrets.has(field);
}

export function labellersOf(element: Element): Element[] {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  return ids.flatMap((id) => (element.getRootNode() as Document).getElementById(id) ?? []);
}
