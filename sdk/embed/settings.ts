import type { ChatOverlayOptions } from "../client/types.js";
import type { ChatOverlayProps } from "../react/chat-overlay.js";
import type { StringsOverride } from "../react/strings.js";
import { turkish } from "../react/turkish.js";

/** What the script tag says. */
export interface Settings extends Pick<ChatOverlayOptions, "agent" | "credentials"> {
  basePrefix: string;
  apiKey?: string;
  color?: string;
  position?: string;
  strings: StringsOverride;
  locale: string;
  props: ChatOverlayProps;
}

export function settingsOf({ src, dataset }: HTMLScriptElement): Settings {
  const folder = new URL(".", src || location.href);
  const { server = folder.origin, locale = document.documentElement.lang, title, greeting, placeholder } = dataset;
  // A copy of the script on another site, such as a CDN, says nothing of the server's paths.
  const { prefix = new URL(server, folder).origin === folder.origin ? folder.pathname : "" } = dataset;
  const isTurkish = /^tr\b/i.test(locale);
  return {
    ...dataset,
    basePrefix: `${server}/${prefix}/`.replace(/(?<!:)\/+/g, "/").slice(0, -1),
    strings: { ...(isTurkish && turkish), ...JSON.parse(dataset.strings ?? "{}") },
    // Only the region is taken from the page, whose own tag may be any language, or none that is valid.
    locale: /^(en|tr)-[a-z]{2}$/i.test(locale) ? locale : isTurkish ? "tr" : "en",
    props: { title, greeting, placeholder, imageOrigins: dataset.imageOrigins?.split(" ") },
  };
}
