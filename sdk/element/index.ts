import type { AppOptions, Embed } from "../embed/api.js";
import { createEmbed } from "../embed/embed.js";
import { elementClassOf } from "./element-class.js";
import { inertChat } from "./inert.js";

export type { HumanToolProps, WidgetProps } from "../client/renderer-props.js";
export type { DomRenderer, Embed as Chat, MountedRenderer } from "../embed/api.js";

export interface ChatOptions extends AppOptions {
  /** The element's name. Defaults to "sidecall-assistant". Give each agent's chat one of its own. */
  tagName?: string;
}

/** What has defined a name. It is kept on the class, which outlasts a hot reload of any module. */
interface Definition {
  chat?: Embed;
  address?: string;
}

/**
 * Defines the element, and gives the chat that it shows, which lasts as long as the page. On a server it defines
 * nothing, and the chat does nothing.
 */
export function defineChat({ tagName = "sidecall-assistant", ...app }: ChatOptions = {}): Embed {
  if (typeof customElements === "undefined") return inertChat;
  const address = JSON.stringify([app.basePrefix, app.agent]);
  const known = customElements.get(tagName) as Definition | undefined;
  if (known?.chat && known.address === address) return known.chat;
  if (known) throw new Error(`Sidecall: <${tagName}> is already defined. Give this chat another tagName.`);

  const absent = { src: "", dataset: {}, app, element: null };
  const { embed: chat, show } = createEmbed(absent, () => import("../embed/chat.js"));
  const elementClass = elementClassOf((element, dataset) => show({ ...absent, element, dataset }));
  customElements.define(tagName, Object.assign(elementClass, { chat, address } satisfies Definition));
  return chat;
}
