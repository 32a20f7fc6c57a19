import { validLocale } from "../dom/page-language.js";
import type { StringsOverride } from "../react/strings.js";
import type { ChatOverlayProps } from "../react/whole-panel.js";
import type { AppOptions, Tag } from "./api.js";

/** What the script tag or the custom element says. */
export interface Settings extends AppOptions {
  basePrefix: string;
  /** The folder that embed.js came from, with no slash at its end. */
  folder: string;
  /** What the chat is put in: an element, a selector, or by default the body. Null for nowhere. */
  target?: Element | string | null;
  color?: string;
  position?: string;
  /** Undefined if the chat follows the page's `lang`. */
  locale?: string;
  /** The site's own words. Whoever shows one checks that it is text. */
  strings?: StringsOverride;
  props: ChatOverlayProps;
}

/** A bad attribute is left out, with a warning, so that it never costs a site its chat. */
export function settingsOf({ src, dataset, app, element }: Tag, warn?: (message: string) => void): Settings {
  function read<Value>(name: string, expected: string, parse: (text: string) => Value | false): Value | undefined {
    const text = dataset[name]?.trim();
    try {
      const value = text ? parse(text) : undefined;
      if (value !== false) return value;
    } catch {}
    warn?.(`Sidecall: ${app ? "" : "data-"}${name} is left out, since it must be ${expected}. It is: ${text}`);
    return undefined;
  }
  const oneOf = <Value extends string>(name: string, ...values: Value[]): Value | undefined =>
    read(name, values.join(" or "), (text) => values.find((value) => value === text) ?? false);

  const folder = new URL(".", src.startsWith("http") ? src : location.href);
  const server = read("server", "like https://chat.example", (text) => /^https?:/i.test(text) && new URL(text));
  const isBeside = !server || server.origin === folder.origin;
  // A copy of the script on another site, such as a CDN, says nothing of the server's paths.
  const { prefix = isBeside ? folder.pathname : "" } = dataset;
  const path = `/${server?.pathname ?? ""}/${prefix.trim()}/`.replace(/\/+/g, "/").slice(0, -1);
  const { title, greeting, placeholder } = dataset;
  const selector = read("target", "a CSS selector", (text) => CSS.supports(`selector(:is(${text}))`) && text);
  return {
    target: app ? element : selector,
    folder: folder.href.slice(0, -1),
    agent: dataset.agent?.trim(),
    apiKey: dataset.apiKey?.trim(),
    credentials: oneOf("credentials", "include", "same-origin", "omit"),
    color: read("color", "a CSS colour", (text) => CSS.supports("color", text) && text),
    // "bottom-left" says the same as "left".
    position: read("position", "left or right", (text) => /(left|right)$/.exec(text)?.[0] ?? false),
    pageControl: pageControlOf(dataset.pageControl?.trim()),
    locale: read("locale", "a language tag", (text) => validLocale(text.replace("_", "-")) ?? false),
    strings: read("strings", "a JSON object", objectFromJson),
    ...app,
    basePrefix: app ? (app.basePrefix ?? "").replace(/\/+$/, "") : (server ?? folder).origin + path,
    props: {
      layout: oneOf("layout", "popup", "sidebar", "inline", "page"),
      makeRoom: dataset.makeRoom !== "false",
      title: title || undefined,
      greeting,
      suggestions: read("suggestions", "a JSON array of strings", textsFromJson),
      placeholder,
      attachments: dataset.attachments !== "false",
      handoff: dataset.handoff !== undefined && dataset.handoff !== "false",
      imageOrigins: dataset.imageOrigins?.split(/[\s,]+/),
    },
  };
}

/** The attribute's value, if it has one, is a selector. */
function pageControlOf(value: string | undefined): Settings["pageControl"] {
  if (value === undefined || value === "false") return undefined;
  return { within: value === "" || value === "true" ? undefined : value };
}

function textsFromJson(text: string): string[] | false {
  const list: unknown = JSON.parse(text);
  return Array.isArray(list) && list.every((each) => typeof each === "string") && list;
}

function objectFromJson(text: string): object | false {
  return text.startsWith("{") && JSON.parse(text);
}
