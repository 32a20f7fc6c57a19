import { type ComponentChild, render } from "preact";
import { onWindow, randomId } from "../client/platform.js";
import { createToolRegistry, type Registration, type ToolHandler } from "../client/tool-registry.js";
import type { PageToolSpec } from "../contract/tool.js";
import { ChatOverlay } from "../react/chat-overlay.js";
import { ChatOverlayProvider } from "../react/chat-overlay-provider.js";
import type { WidgetProps } from "../react/define-widget.js";
import { unawaited } from "../react/provider.js";
import type { HumanToolProps } from "../react/tool-hooks.js";
import { clientsOf, type TokenSource } from "./clients.js";
import { componentOf, type DomRenderer } from "./dom-renderer.js";
import { createHost } from "./host.js";
import type { Settings } from "./settings.js";

/** Declares a tool that the agent does not have. The agent must allow `pageTools`. */
type Declaration = Omit<PageToolSpec, "name">;

/** `window.Sidecall`. Each `register` gives the function that undoes it. */
export interface Embed {
  registerTool(name: string, handler: ToolHandler, declaration?: Declaration): () => void;
  registerHumanTool(name: string, render: DomRenderer<HumanToolProps>, declaration?: Declaration): () => void;
  registerWidget(name: string, render: DomRenderer<WidgetProps>): () => void;
  setContext(name: string, value: unknown): () => void;
  /** `userId` stays in the page, and only tells one user from the next. */
  identify(userId: string | number, getToken: TokenSource): void;
  identify(userId: null): void;
  open(): void;
  close(): void;
  send(text: string): Promise<void>;
  reset(): void;
}

/** How long the scripts of a page that is already parsed have in which to register, before anything is sent. */
const registrationMs = 300;

export function createEmbed(settings: Settings): Embed {
  const { apiKey, strings, locale, props } = settings;
  const root = createHost(settings);
  const registry = createToolRegistry();
  const clientFor = clientsOf(settings, registry);
  let overlay = clientFor();
  let user: { id: unknown; getToken: TokenSource } | undefined;

  // The model is offered only what the manifest lists, so nothing goes out until the page has said what it can do.
  const started = new Promise<unknown>((resolve, reject) => {
    if (apiKey !== undefined && !apiKey.startsWith("pk_")) {
      const advice = "Any other key is a secret: if one has been in a public page, revoke it.";
      return reject(new Error(`Sidecall: data-api-key must be a publishable key, which starts with pk_. ${advice}`));
    }
    onWindow("DOMContentLoaded", resolve);
    if (document.readyState !== "loading") setTimeout(resolve, registrationMs);
  });
  started.then(() => {
    document.body.append(root.host);
    draw();
  }, console.error);

  function draw(): void {
    const chat = (
      <ChatOverlayProvider key={randomId()} overlay={overlay} strings={strings} locale={locale}>
        <ChatOverlay {...props} />
      </ChatOverlayProvider>
    );
    if (root.host.isConnected) render(chat as ComponentChild, root);
  }

  // What registers during a run is offered from the model's next step.
  registry.subscribe(() => {
    const { sessionId, run } = overlay.getStore().getState();
    // The run is "idle" while the conversation loads.
    if (sessionId && /idle|running|waiting/.test(run)) unawaited(overlay.tools.syncManifest());
  });

  return {
    registerTool: (name, handler, declaration) =>
      registry.add({ tool: toolOf(name, "frontend", declaration), handler: checked(name, handler) }),
    registerHumanTool: (name, renderer, declaration) =>
      registry.add({
        tool: toolOf(name, "human", declaration),
        renderer: componentOf(checked(name, renderer), root.host),
      }),
    registerWidget: (name, renderer) =>
      registry.addWidget({ name, component: componentOf(checked(name, renderer), root.host) }),
    setContext: registry.setContext,
    identify(id: unknown, getToken?: TokenSource) {
      if (getToken && id == null) throw new TypeError("Sidecall: identify needs a user id.");
      const next = id == null ? undefined : { id, getToken: checked("identify", getToken as TokenSource) };
      if (next?.id === user?.id) {
        // A single-page app says it again on each route, while a tool may be running.
        if (user && next) user.getToken = next.getToken;
        // Any command takes up what a refused token has held back.
        if (overlay.getStore().getState().cause) unawaited(overlay.tools.syncManifest());
        return;
      }
      const { isOpen } = overlay.getStore().getState();
      if (!user) {
        // Otherwise whoever is here after this user signs out would see what they said before signing in.
        overlay.reset();
        overlay.close();
      }
      overlay.dispose();
      user = next;
      overlay = clientFor(next && ((context) => next.getToken(context)));
      if (isOpen) overlay.open();
      draw();
    },
    open: () => overlay.open(),
    close: () => overlay.close(),
    send(text) {
      // What a user said must not go out as the next one.
      const sender = user && overlay;
      return started.then(() => (sender ?? overlay).send(text));
    },
    reset: () => overlay.reset(),
  };
}

/** The callers are plain JavaScript. */
function checked<Use>(name: unknown, use: Use): Use {
  if (typeof name === "string" && typeof use === "function") return use;
  throw new TypeError(
    `Sidecall: ${typeof name === "string" ? `${name} needs a function` : "the name must be a string"}.`,
  );
}

/** The manifest names a tool of the kind "tool", and leaves its contract to the server. */
function toolOf(name: string, mode: "frontend" | "human", declaration?: Declaration): Registration["tool"] {
  return { ...(declaration ?? { kind: "tool" }), name, mode } as Registration["tool"];
}
