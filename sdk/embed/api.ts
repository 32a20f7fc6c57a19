import type { Menu } from "../client/menus.js";
import type { SharedStateHandle } from "../client/shared-state-handle.js";
import type { ToolHandler, ToolOptions } from "../client/tool-registry.js";
import type { SendOptions } from "../client/types.js";
import type { JsonObject } from "../contract/schema.js";
import type { State } from "../contract/state.js";
import type { PageToolSpec } from "../contract/tool.js";
import type { WidgetProps } from "../react/define-widget.js";
import type { HumanToolProps } from "../react/tool-hooks.js";

/** Gives the signed-in user's token. `refresh` is true when the last one was refused. */
export type TokenSource = (context: { refresh: boolean }) => string | undefined | Promise<string | undefined>;

/** Draws with the plain DOM. A string is shown as text. */
export type DomRenderer<Props> = (props: Props) => Node | string | null | undefined | false;

/** With a `description`, it declares a tool that the agent does not have. The agent must allow `pageTools`. */
export type EmbedToolOptions = ToolOptions & Partial<Omit<PageToolSpec, "name">>;

/** `window.Sidecall`. Each `register` gives the function that undoes it. */
export interface Embed {
  registerTool(name: string, handler: ToolHandler, options?: EmbedToolOptions): () => void;
  registerHumanTool(name: string, render: DomRenderer<HumanToolProps>, options?: EmbedToolOptions): () => void;
  registerWidget(name: string, render: DomRenderer<WidgetProps>): () => void;
  /** What a character, such as "@" or "/", offers in the composer. */
  registerMenu(trigger: string, menu: Menu): () => void;
  /** Shows an element of the page's in the composer: at its start, or at its end, before Send. */
  registerButton(element: Element, options?: { side?: "start" | "end" }): () => void;
  setDraft(text: string, options?: Pick<SendOptions, "mentions">): void;
  setContext(name: string, value: unknown): () => void;
  /** One of the agent's shared states, by its name or its contract. Without `initial` it is `{}` until it has loaded. */
  state(state: string | (Pick<State, "name"> & Partial<Pick<State, "initial" | "scope">>)): SharedStateHandle;
  /** `userId` stays in the page, and only tells one user from the next. */
  identify(userId: string | number, getToken: TokenSource): void;
  identify(userId: null): void;
  open(): void;
  close(): void;
  send(text: string, options?: Pick<SendOptions, "mentions" | "metadata">): Promise<void>;
  newConversation(): void;
  reset(): void;
}

/** What embed-chat.js gives back. Its arguments have been checked. */
export interface Chat extends Omit<Embed, "identify" | "state"> {
  /** Calls `attach` now, and again for each new user. */
  bindState(state: State<JsonObject>, attach: (handle: SharedStateHandle) => void): void;
  identify(user: SignedInUser | undefined): void;
}

export interface SignedInUser {
  id: string;
  getToken: TokenSource;
}

/**
 * What embed.js gives to `start` in embed-chat.js. After a deploy, or with a copy on a CDN, the two are of different
 * builds. So this, `Chat` and the storage keys in identity.ts are all that they share, and each only ever grows.
 */
export interface Handover {
  tag: Pick<HTMLScriptElement, "src" | "dataset">;
  user?: SignedInUser;
  /** False if another page has since signed that user out. */
  isSignedIn: boolean;
  /** Undefined if nobody has opened or closed the panel in this page. */
  isOpen?: boolean;
  /** Whether the bubble had the focus. */
  isFocused?: boolean;
}
