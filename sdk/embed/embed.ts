import type { Chat, Embed, Tag, TokenSource } from "./api.js";
import { createIdentity } from "./identity.js";
import { type ChatImporter, createLoader } from "./loader.js";
import { settingsOf } from "./settings.js";
import { createEmbedStates } from "./states.js";

const draftKey = Symbol();

/** `window.Sidecall`. It keeps what the page says until the chat has been loaded, and from then on passes it through. */
export function createEmbed(tag: Tag, importChat: ChatImporter): { embed: Embed; show(tag: Tag): void } {
  const settings = settingsOf(tag, console.warn);
  const identity = createIdentity(settings);
  const kept = new Map<unknown, (chat: Chat) => void>();
  let chat: Chat | undefined;
  /** The user whom the page has named last. */
  let userId: string | undefined;

  const loader = createLoader(settings, identity, importChat, (start, bubble) => {
    const user = identity.user();
    chat = start({ tag, user, isSignedIn: user !== undefined && identity.isSignedIn(user), ...bubble });
    for (const call of kept.values()) call(chat);
    kept.clear();
    return chat;
  });

  const states = createEmbedStates(async () => chat ?? loader.load());

  function forgetUser(): void {
    states.forget();
    kept.delete(draftKey);
  }

  /** Makes a call that can be undone, now or once there is a chat. A later call with the same `key` takes its place. */
  function register(call: (chat: Chat) => () => void, key: unknown = call): () => void {
    let undo = chat && call(chat);
    const later = (loaded: Chat): void => {
      undo = call(loaded);
    };
    if (!chat) kept.set(key, later);
    return () => {
      if (kept.get(key) === later) kept.delete(key);
      undo?.();
    };
  }

  function show(next: Tag): void {
    tag = next;
    const settings = settingsOf(tag, console.warn);
    if (chat) chat.show(tag);
    else loader.show(settings);
  }

  // The server checks each call against its contract, so only the name is needed here.
  const embed: Embed = {
    registerTool(tool, handler, options) {
      const name = nameOf(tool, handler);
      return register((chat) => chat.registerTool(name, handler as never, options as never));
    },
    registerHumanTool(tool, render, options) {
      const name = nameOf(tool, Object(render).mount ?? render);
      return register((chat) => chat.registerHumanTool(name, render as never, options as never));
    },
    registerWidget(widget, render) {
      const name = nameOf(widget, Object(render).mount ?? render);
      return register((chat) => chat.registerWidget(name, render as never));
    },
    registerMenu(trigger, menu) {
      if (trigger?.length !== 1) throw new TypeError('Sidecall: a menu needs one character, such as "@".');
      if (!Array.isArray(menu)) nameOf(trigger, menu);
      return register((chat) => chat.registerMenu(trigger, menu));
    },
    registerButton(element, options) {
      if (!(element instanceof Element)) throw new TypeError("Sidecall: registerButton needs an element.");
      return register((chat) => chat.registerButton(element, options));
    },
    setDraft(text, options) {
      if (typeof text !== "string") throw new TypeError("Sidecall: the draft must be a string.");
      if (chat) chat.setDraft(text, options);
      else kept.set(draftKey, (loaded) => loaded.setDraft(text, options));
    },
    setContext(name, value) {
      // As it is now, whatever the page does to it later.
      const json = JSON.stringify(value);
      return register((chat) => chat.setContext(name, json && JSON.parse(json)), name);
    },
    state: states.handleOf as Embed["state"],
    identify(id: unknown, getToken?: TokenSource) {
      if (getToken && id == null) throw new TypeError("Sidecall: identify needs a user id.");
      if (id != null) nameOf("identify", getToken);
      const user = id == null ? undefined : { id: String(id), getToken: getToken as TokenSource };
      if (userId !== undefined && userId !== user?.id) forgetUser();
      userId = user?.id;
      (chat ?? identity).identify(user);
      loader.loadIfUsed();
    },
    open: () => (chat ? chat.open() : loader.setOpen(true)),
    close: () => (chat ? chat.close() : loader.setOpen(false)),
    async send(text, options) {
      const author = userId;
      const loaded = chat ?? (await loader.load());
      if (author !== undefined && author !== userId) throw new Error("The user who wrote it is no longer signed in.");
      await states.bound();
      return loaded.send(text, options);
    },
    newConversation: () => (chat ? chat.newConversation() : loader.ifUsed((loaded) => loaded.newConversation())),
    // A sign-out page may be gone before the chat has loaded.
    reset() {
      forgetUser();
      if (chat) chat.reset();
      else identity.forget("open", "user");
    },
  };
  return { embed, show };
}

/** The callers may be plain JavaScript. */
function nameOf(given: string | { name: string }, use: unknown): string {
  const name = typeof given === "object" ? given?.name : given;
  if (typeof name !== "string") throw new TypeError("Sidecall: the name must be a string.");
  if (typeof use !== "function") throw new TypeError(`Sidecall: ${name} needs a function.`);
  return name;
}
