import type { Menu } from "../client/menus.js";
import type { ComponentProps, HumanToolProps, WidgetProps } from "../client/renderer-props.js";
import type { SharedStateHandle } from "../client/shared-state-handle.js";
import type { ToolHandler, ToolOptions } from "../client/tool-registry.js";
import type { ChatOverlayOptions, SendOptions } from "../client/types.js";
import type { JsonObject } from "../contract/schema.js";
import type { State, StateScope } from "../contract/state.js";
import type { PageToolSpec, Tool } from "../contract/tool.js";
import type { WidgetSchema } from "../contract/widget.js";
import type { PageControlOptions } from "../page/types.js";

/** Gives the signed-in user's token. `refresh` is true when the last one was refused. */
export type TokenSource = (context: { refresh: boolean }) => string | undefined | Promise<string | undefined>;

/** Draws with the plain DOM. A string is shown as text. */
export type DomRenderer<Props> = (props: Props) => Node | string | null | undefined | false;

/** Draws with a framework's component, which stays mounted in `element` while its props change. */
export interface MountedRenderer<Props> {
  mount(element: HTMLElement, props: Props): { update(props: Props): void; unmount(): void };
}

export type Renderer<Props> = DomRenderer<Props> | MountedRenderer<Props>;

/** With a `description`, it declares a tool that the agent does not have. The agent must allow `pageTools`. */
export type EmbedToolOptions<Input = JsonObject> = ToolOptions<Input> & Partial<Omit<PageToolSpec, "name">>;

/** `window.Sidecall`, and what `defineChat` gives. Each `register` takes a contract or its name, and gives the function that undoes it. */
export interface Embed {
  registerTool<Input = JsonObject, Output = unknown>(
    tool: string | Tool<Input, Output, "frontend">,
    handler: ToolHandler<NoInfer<Input>, NoInfer<Output>>,
    options?: EmbedToolOptions<NoInfer<Input>>,
  ): () => void;
  registerHumanTool<Input = JsonObject, Output = unknown>(
    tool: string | Tool<Input, Output, "human">,
    render: Renderer<HumanToolProps<NoInfer<Input>, NoInfer<Output>>>,
    options?: EmbedToolOptions<NoInfer<Input>>,
  ): () => void;
  registerWidget<Props = JsonObject, Actions = Record<string, unknown>>(
    widget: string | WidgetSchema<Props, Actions>,
    render: Renderer<NoInfer<ComponentProps<Props, Actions>>>,
  ): () => void;
  /** What a character, such as "@" or "/", offers in the composer. */
  registerMenu(trigger: string, menu: Menu): () => void;
  /** Shows an element of the page's in the composer: at its start, or at its end, before Send. */
  registerButton(element: Element, options?: { side?: "start" | "end" }): () => void;
  setDraft(text: string, options?: Pick<SendOptions, "mentions">): void;
  setContext(name: string, value: unknown): () => void;
  /** One of the agent's shared states, by its name or its contract. Without `initial` it is `{}` until it has loaded. */
  state<Value = JsonObject>(
    state: string | { name: string; initial?: Value; scope?: StateScope },
  ): SharedStateHandle<Value>;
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
export interface Chat
  extends Omit<Embed, "identify" | "state" | "registerTool" | "registerHumanTool" | "registerWidget"> {
  registerTool(name: string, handler: ToolHandler, options?: EmbedToolOptions): () => void;
  registerHumanTool(name: string, render: Renderer<HumanToolProps>, options?: EmbedToolOptions): () => void;
  registerWidget(name: string, render: Renderer<WidgetProps>): () => void;
  /** The custom element has come, gone or changed. */
  show(tag: Tag): void;
  /** Calls `attach` now, and again for each new user. */
  bindState(state: State<JsonObject>, attach: (handle: SharedStateHandle) => void): void;
  identify(user: SignedInUser | undefined): void;
}

export interface SignedInUser {
  id: string;
  getToken: TokenSource;
}

/** How a bundled app reaches its server. */
export interface AppOptions extends Pick<ChatOverlayOptions, "basePrefix" | "agent" | "headers" | "credentials"> {
  /** A publishable key, with which each browser is a visitor of its own. */
  apiKey?: string;
  /** Lets an agent that has `pageControl()` use the page. */
  pageControl?: Omit<PageControlOptions, "strings">;
}

/** The script tag, or what the custom element has in its place. `element` is null while there is none in the page. */
export type Tag = Pick<HTMLScriptElement, "src" | "dataset"> & { app?: AppOptions; element?: Element | null };

/**
 * What embed.js gives to `start` in embed-chat.js. After a deploy, or with a copy on a CDN, the two are of different
 * builds. So this, `Chat` and the storage keys in identity.ts are all that they share, and each only ever grows.
 */
export interface Handover {
  tag: Tag;
  user?: SignedInUser;
  /** False if another page has since signed that user out. */
  isSignedIn: boolean;
  /** Undefined if nobody has opened or closed the panel in this page. */
  isOpen?: boolean;
  /** Whether the bubble had the focus. */
  isFocused?: boolean;
}
