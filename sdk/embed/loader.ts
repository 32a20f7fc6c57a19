import { onWindow } from "../client/platform.js";
import { onPageLocale } from "../dom/page-language.js";
import type { Chat, Handover } from "./api.js";
import type { Identity } from "./identity.js";
import type { Settings } from "./settings.js";
import { createView, showsPanel, type View } from "./view.js";

type ChatModule = typeof import("./chat.js");

/** Downloads the client and the panel. `failures` counts the earlier tries. */
export type ChatImporter = (settings: Settings, failures: number) => Promise<ChatModule>;

/** How long the scripts of a page that is already parsed have in which to register, before anything is sent. */
const registrationMs = 300;

/** Shows a bubble in the chat's place, and loads embed-chat.js when it is first needed. `begin` must start it. */
export function createLoader(
  settings: Settings,
  identity: Identity,
  importChat: ChatImporter,
  begin: (start: ChatModule["start"], bubble: Pick<Handover, "isOpen" | "isFocused">) => Chat,
) {
  let view: View | undefined;
  let isReady = false;
  let loading: Promise<Chat> | undefined;
  let failures = 0;
  let isOpen: boolean | undefined;

  const ready = whenReady(settings);
  ready.then(() => {
    isReady = true;
    settle();
  }, console.error);
  // The chat may have begun on a later page while this one was cached, or have failed to load.
  for (const type of ["pageshow", "online"]) onWindow(type, loadIfUsed);

  onPageLocale(() => view && draw());

  function settle(): void {
    loadIfUsed();
    // Otherwise the chat's own bubble is about to come.
    if (view || !loading || isOpen) draw();
  }

  function draw(): void {
    view ??= createView(settings, { toggle: () => setOpen(!isOpen), retry: () => load().catch(() => {}) });
    view.drawBubble(showsPanel(settings, isOpen), loading ? "loading" : "failed");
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
      const isFocused = view?.host.element.matches(":focus-within");
      view?.host.remove();
      view = undefined;
      return begin(start, { isOpen, isFocused });
    });
    if (view) draw();
    return loading;
  }

  /** Someone who has never opened the chat or sent a message costs no download and no request. */
  function ifUsed(use: (chat: Chat) => void): void {
    if (loading || isOpen || showsPanel(settings) || identity.isUsed()) load().then(use, () => {});
  }

  /** A conversation may be waiting for this page's tools. */
  function loadIfUsed(): void {
    if (isOpen || settings.target !== null) ifUsed(() => {});
  }

  function setOpen(next: boolean): void {
    isOpen = next;
    if (isOpen) loadIfUsed();
    if (view) draw();
  }

  function show(next: Settings): void {
    settings = next;
    view?.update(next);
    if (isReady) settle();
  }

  return { load, ifUsed, loadIfUsed, setOpen, show };
}

/** The model is offered only what the manifest lists, so nothing goes out until the page has said what it can do. */
function whenReady({ apiKey, target }: Settings): Promise<unknown> {
  return new Promise((resolve, reject) => {
    if (apiKey !== undefined && !apiKey.startsWith("pk_")) {
      const advice = "Any other key is a secret: if one has been in a public page, revoke it.";
      return reject(
        new Error(
          `Sidecall: ${target === null ? "apiKey" : "data-api-key"} must be a publishable key, which starts with pk_. ${advice}`,
        ),
      );
    }
    onWindow("DOMContentLoaded", resolve);
    if (document.readyState !== "loading") setTimeout(resolve, registrationMs);
  });
}
