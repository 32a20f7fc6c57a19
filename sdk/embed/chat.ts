// The entry of dist/embed-chat.js: the client and the panel, in one file so that they are always of one build.
import type { HeadersSource } from "../client/api.js";
import { ChatError } from "../client/errors.js";
import { createOverlay } from "../client/overlay.js";
import { randomId, sleep } from "../client/platform.js";
import type { ChatState } from "../client/state.js";
import { createToolRegistry, type Registration } from "../client/tool-registry.js";
import type { ChatOverlayClient } from "../client/types.js";
import { onPageLocale, pageLocale } from "../dom/page-language.js";
import { createLightLink } from "../light/stub.js";
import { controlPage } from "../page/index.js";
import { chooseWords, loadLanguage } from "../react/choose-words.js";
import type { Chat, EmbedToolOptions, Handover, SignedInUser } from "./api.js";
import { createComposer } from "./composer.js";
import { createIdentity, type Identity } from "./identity.js";
import { createPanel, type Panel } from "./panel.js";
import { componentOf } from "./renderers.js";
import { settingsOf } from "./settings.js";
import { createView, showsPanel } from "./view.js";

/** Takes the page over from embed.js, whatever build that is of. */
export function start(from: Handover): Chat {
  let settings = settingsOf(from.tag);
  const { apiKey, basePrefix, agent, credentials, pageControl } = settings;
  const registry = createToolRegistry();
  const identity = createIdentity(settings, from.user);
  // Where storage is blocked, only embed.js has heard of the sign-in.
  if (from.isSignedIn) identity.renew();
  const view = createView(settings, { toggle: () => overlay.toggle() });
  const chosen = () => chooseWords(settings, pageLocale());
  const { awaited } = chosen();
  if (awaited) void loadLanguage(awaited);
  const { Panel: ComposedPanel, ...composer } = createComposer();
  let overlay: ChatOverlayClient;
  /** Each gives a shared state of the current client to the page. */
  const binders: (() => void)[] = [];
  let connect: () => void;
  let draw: () => void;
  let leave: () => void;
  if (from.isFocused) view.host.inside.querySelector("button")?.focus();
  begin(from.isOpen);

  /** No client ever changes its identity, so nothing in its memory can pass to the next person. */
  function begin(isOpen: boolean | undefined): void {
    const headers = withOwn(settings.headers, headersOf(identity, apiKey));
    const options = { basePrefix, agent, headers, storageKey: identity.storageKey() };
    const client = createOverlay(createLightLink(basePrefix, credentials), options, registry);
    const releasePage =
      pageControl &&
      controlPage(client, {
        ...pageControl,
        get strings() {
          return chosen().words.page;
        },
      });
    let isConnected = false;
    let panel: Panel | undefined;
    draw = () => {
      const { isOpen, unread } = client.getStore().getState();
      view.drawBubble(isOpen, undefined, unread.length);
      if (panel && panel.parent !== view.host.inside) {
        panel.remove();
        panel = undefined;
      }
      if (showsPanel(settings, isOpen)) {
        connect();
        panel ??= createPanel(view.host.inside, client, ComposedPanel);
      }
      panel?.draw(settings);
    };
    const unsubscribe = client
      .getStore()
      .subscribe((state, before) => (state.isOpen !== before.isOpen || state.unread !== before.unread) && draw());
    const stopFollowing = onPageLocale(draw);
    overlay = client;
    connect = () => {
      if (isConnected) return;
      isConnected = true;
      client.connect({ whenRendered });
      client.watchThreads();
    };
    leave = () => {
      unsubscribe();
      stopFollowing();
      panel?.remove();
      releasePage?.();
      client.dispose();
    };
    if (isOpen === false) client.close();
    // A panel that was left open comes back.
    if (identity.isUsed()) connect();
    if (isOpen) client.open();
    draw();
    for (const bind of binders) bind();
  }

  return {
    registerTool: (name, handler, options) => registry.add({ ...registrationOf(name, "frontend", options), handler }),
    registerHumanTool: (name, render, options) =>
      registry.add({ ...registrationOf(name, "human", options), renderer: componentOf(render) }),
    registerWidget: (name, render) => registry.addWidget({ name, component: componentOf(render) }),
    ...composer,
    setDraft: (text, options) => overlay.setDraft(text, options),
    setContext: registry.setContext,
    show(tag) {
      settings = settingsOf(tag);
      view.update(settings);
      draw();
    },
    bindState(state, attach) {
      const bind = (): void => attach(overlay.state(state));
      binders.push(bind);
      connect();
      bind();
    },
    identify(user) {
      const state = overlay.getStore().getState();
      if (identity.identify(user, leave)) begin(state.isOpen || undefined);
      // Connecting asks the server again, and so takes up whatever a refused token has held back.
      else if (isHeldBack(state)) overlay.connect()();
    },
    open: () => overlay.open(),
    close: () => overlay.close(),
    send(text, options) {
      connect();
      return overlay.send(text, options);
    },
    newConversation: () => overlay.newConversation(),
    reset: () => overlay.reset(),
  };
}

/** Undefined if a cookie is all that there is. */
function headersOf(identity: Identity, apiKey: string | undefined): HeadersSource | undefined {
  // A header takes only ASCII. The server names a mangled key, where `fetch` would only fail.
  const key: Record<string, string> = apiKey ? { "sidecall-key": encodeURIComponent(apiKey) } : {};

  function asVisitor(): Record<string, string> {
    const secret = identity.visitorSecret.get() ?? randomId();
    identity.visitorSecret.set(secret);
    return { ...key, "sidecall-visitor": secret };
  }

  async function asUser(user: SignedInUser, context: { refresh: boolean }): Promise<Record<string, string>> {
    const token = identity.isSignedIn(user) && (await user.getToken(context));
    // The visitor would be told that the user's conversation does not exist, and so forget it.
    if (!token) throw new ChatError("unauthenticated", "The user is signed out.");
    return { ...key, authorization: `Bearer ${token}` };
  }

  const user = identity.user();
  if (user) return (context) => asUser(user, context);
  return apiKey ? asVisitor : undefined;
}

/** The app's own headers, beside those that say who is chatting. */
function withOwn(own: HeadersSource | undefined, ours: HeadersSource | undefined): HeadersSource | undefined {
  if (!own || !ours) return own ?? ours;
  return async (context) => {
    const headers = new Headers(await own(context));
    new Headers(await ours(context)).forEach((value, name) => void headers.set(name, value));
    return headers;
  };
}

function isHeldBack({ cause, outbox }: ChatState): boolean {
  return [cause, ...outbox.map((message) => message.cause)].some((each) => each?.kind === "unauthenticated");
}

/** A tool that follows a link is answered with the new page's tools. These are how Turbo and htmx mark a visit. */
async function whenRendered({ signal }: { signal: AbortSignal }): Promise<void> {
  const visiting = "html[aria-busy=true], :is(a, form).htmx-request, body.htmx-settling";
  while (!signal.aborted && document.querySelector(visiting)) await sleep(50);
}

/** With no declaration, the manifest names a tool of the kind "tool", and leaves its contract to the server. */
function registrationOf(name: string, mode: "frontend" | "human", options?: EmbedToolOptions): Registration {
  const { scope, onInput, available, unavailableReason, ...declaration } = options ?? {};
  const tool = { ...(Object.keys(declaration).length > 0 ? declaration : { kind: "tool" }), name, mode };
  return { tool: tool as Registration["tool"], scope, onInput, available, unavailableReason };
}
