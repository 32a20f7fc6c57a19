import { keepPress } from "../dom/keys.js";
import { isInPage } from "../dom/layouts.js";
import { pageLocale, validLocale } from "../dom/page-language.js";
import { bubbleIcons } from "../react/bubble-css.js";
import { bubbleStrings, languageOf } from "../react/bubble-strings.js";
import type { Settings } from "./settings.js";

/**
 * The bubble, and the note that the chat could not be loaded, in the plain DOM. Gives the function that
 * brings them up to date.
 */
export function createBubble(
  parent: Element,
  settings: () => Settings,
  actions: { toggle(): void; retry?(): void },
): (isOpen: boolean, status?: "loading" | "failed", unread?: number) => void {
  const isFloating = !isInPage(settings().props.layout);
  const language = () =>
    languageOf(settings().locale ?? validLocale(settings().strings?.locale) ?? pageLocale()) ?? "en";
  function word(name: keyof typeof bubbleStrings.en): string {
    const own = settings().strings?.[name];
    return typeof own === "string" ? own : (bubbleStrings[language()][name] ?? "");
  }
  const make = (tag: string, className: string, ...children: (Node | string)[]): HTMLElement => {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  };
  const button = (className: string, content: Node | string, onclick?: () => void): HTMLElement =>
    Object.assign(make("button", className, content), { type: "button", onclick, onkeydown: keepPress });

  const [icon, path] = [svgElement("svg"), svgElement("path")];
  setAttributes(icon, { class: "sc-icon", viewBox: "0 0 24 24", "aria-hidden": true }).append(path);
  const bubble = button("sc-root sc-bubble", icon, actions.toggle);
  if (isFloating) parent.append(setAttributes(bubble, { "aria-haspopup": "dialog" }));

  const why = make("span", "");
  const [dismiss, retry] = [button("sc-button", "", actions.toggle), button("sc-button", "", actions.retry)];
  const trouble = make(
    "div",
    "sc-root sc-trouble",
    why,
    make("div", "sc-buttons", ...(isFloating ? [dismiss] : []), retry),
  );
  setAttributes(trouble, { role: "alert" }).toggleAttribute("data-floating", isFloating);

  return (isOpen, status, unread) => {
    for (const each of [bubble, trouble]) Object.assign(each, { lang: language(), dir: word("dir") });
    [why.textContent, dismiss.textContent, retry.textContent] = [word("unloaded"), word("dismiss"), word("retry")];
    const label = word("open").replaceAll("{}", () => settings().props.title ?? word("title"));
    const news = unread ? `. ${word("unreadCount").replaceAll("{}", String(unread))}` : "";
    setAttributes(bubble, { "aria-label": label + news });
    if (unread) setAttributes(bubble, { "data-unread": String(unread) });
    else bubble.removeAttribute("data-unread");
    setAttributes(bubble, { "aria-expanded": isOpen, "aria-busy": isOpen && status === "loading" });
    setAttributes(path, { d: bubbleIcons[isOpen ? "chevron" : "chat"] });
    if (isOpen && status === "failed") parent.append(trouble);
    else {
      if (trouble.matches(":focus-within")) bubble.focus();
      trouble.remove();
    }
  };
}

function svgElement(tag: string): Element {
  return document.createElementNS("http://www.w3.org/2000/svg", tag);
}

function setAttributes(element: Element, attributes: Record<string, string | boolean>): Element {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}
