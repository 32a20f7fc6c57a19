import { onWindow } from "../client/platform.js";
import { onPageLocale } from "../dom/page-language.js";
import type { Chat, Handover } from "./api.js";
import { createBubble } from "./bubble.js";
import { createHost, type Host } from "./host.js";
import type { Identity } from "./identity.js";
import type { Settings } from "./settings.js";

type ChatModule = typeof import("./chat.js");

/** How long the scripts of a page that is already parsed have in which to register, before anything is sent. */
const registrationMs = 300;

/** Shows a bubble in the chat's place, and loads embed-chat.js when it is first needed. `begin` must start it. */
export function createLoader(
  settings: Settings,
  identity: Identity,
  begin: (start: ChatModule["start"], bubble: Pick<Handover, "isOpen" | "isFocused">) => Chat,
) {
  let host: Host | undefined;
  let drawBubble: ReturnType<typeof createBubble> | undefined;
  let loading: Promise<Chat> | undefined;
  let failures = 0;
  let isOpen: boolean | undefined;

  const ready = whenReady(settings);
  ready.then(() => {
    loadIfUsed();
    // Otherwise the chat's own bubble is about to come.
    if (!loading || isOpen) draw();
  }, console.error);
  // The chat may have begun on a later page while this one was cached, or have failed to load.
  for (const type of ["pageshow", "online"]) onWindow(type, loadIfUsed);

  onPageLocale(() => drawBubble && draw());

  function draw(): void {
    host ??= createHost(settings);
    drawBubble ??= createBubble(host.inside, settings, { toggle: () => setOpen(!isOpen), retry: () => setOpen(true) });
    drawBubble(isOpen === true, loading ? "loading" : "failed");
  }

  function load(): Promise<Chat> {
    loading ??= ready.then(async () => {
      const { start } = await importChat(settings, failures).catch((error) => {
        console.error("Sidecall: embed-chat.js could not be loaded. Check the network, and script-src.", error);
        failures++;
        loading = undefined;
        draw();
        throw error;
      });
      const isFocused = host?.element.matches(":focus-within");
      host?.remove();
      return begin(start, { isOpen, isFocused });
    });
    drawBubble?.(isOpen === true, "loading");
    return loading;
  }

  /** Someone who has never opened the chat or sent a message costs no download and no request. */
  function ifUsed(use: (chat: Chat) => void): void {
    if (loading || isOpen || identity.isUsed()) load().then(use, () => {});
  }

  /** A conversation may be waiting for this page's tools. */
  function loadIfUsed(): void {
    ifUsed(() => {});
  }

  function setOpen(next: boolean): void {
    isOpen = next;
    if (isOpen) loadIfUsed();
    drawBubble?.(isOpen, "loading");
  }

  return { load, ifUsed, loadIfUsed, setOpen };
}

/** The model is offered only what the manifest lists, so nothing goes out until the page has said what it can do. */
function whenReady({ apiKey }: Settings): Promise<unknown> {
  return new Promise((resolve, reject) => {
    if (apiKey !== undefined && !apiKey.startsWith("pk_")) {
      const advice = "Any other key is a secret: if one has been in a public page, revoke it.";
      return reject(new Error(`Sidecall: data-api-key must be a publishable key, which starts with pk_. ${advice}`));
    }
    onWindow("DOMContentLoaded", resolve);
    if (document.readyState !== "loading") setTimeout(resolve, registrationMs);
  });
}

/**
 * Looks beside embed.js, which may be a copy on a CDN, and then on the server. Unlike a script element, `import()` needs
 * no Trusted Types policy, and it inherits the tag's nonce.
 */
function importChat({ folder, basePrefix }: Settings, failures: number): Promise<ChatModule> {
  // A page remembers that an import has failed, and would not ask for the same URL again.
  const file = `/embed-chat.js${failures ? `?retry=${failures}` : ""}`;
  return import(folder + file).catch((error) =>
    folder === basePrefix ? Promise.reject(error) : import(basePrefix + file),
  );
}
