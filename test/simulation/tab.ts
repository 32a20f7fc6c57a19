import { linkFromStub } from "../../sdk/client/connect-link.js";
import { createOverlay } from "../../sdk/client/overlay.js";
import type { ChatState } from "../../sdk/client/state.js";
import type { ChatOverlayClient } from "../../sdk/client/types.js";
import { localStorageOf, webStorage } from "./browser.js";
import { checkTimeline } from "./checks.js";
import { on } from "./clock.js";
import { noteOutbox } from "./inputs.js";
import { createStub, type Line } from "./network.js";
import { picker, question, registerPageTools, urls } from "./tools.js";
import { checkShown, forgetUsers, type Knowledge, noteUserQuestion } from "./users.js";
import type { World } from "./world.js";

/** What a tab keeps from one page to the next. */
export interface TabMemory {
  sessionStorage: Map<string, string>;
  /** Whom the server last named to any of its pages. */
  user?: string;
  /** The steps that have moved the tab, each with where to. */
  moves?: Set<string>;
  /** Where the tab was at the last look, if nothing has happened since that may move it. */
  place?: Pick<ChatState, "sessionId" | "conversationKey"> & { draft?: string };
}

/** A tab, with the page that it has now. A reload makes another, with the same `memory`. */
export interface Tab extends Line {
  memory: TabMemory;
  /** The user for whom the page's script has a token. */
  token: string | undefined;
  knowledge: Knowledge;
  state(): ChatState;
  /** Does something in the page. A command that fails shows in the store, as it does for a person. */
  act(use: (overlay: ChatOverlayClient) => unknown): void;
  fire(type: string, fields?: object): void;
  url(): string;
  /** As a router does, with no page load. */
  route(url: string): void;
  setHidden(hidden: boolean): void;
  isHidden(): boolean;
  /** Ends the page. One that crashes runs none of its code again, not even to clean up. */
  leave(how: "unloads" | "crashes" | "is cached"): void;
  /** Ends the page, and loads another in its tab. */
  load(how: Parameters<Tab["leave"]>[0], url?: string): Tab;
}

interface TabOptions {
  memory?: TabMemory;
  sessionId?: string;
  url?: string;
}

export function openTab(world: World, options: TabOptions = {}): Tab {
  const { memory = { sessionStorage: new Map() }, sessionId, url = urls[0] } = options;
  const { browser, tabs } = world;
  const window = Object.assign(new EventTarget(), {
    localStorage: localStorageOf(world, () => tab),
    sessionStorage: webStorage(memory.sessionStorage),
  });
  const document = { hidden: false, location: new URL(url) };
  const host = { name: `page ${++world.pageCount}`, window, document };
  let leaveContext = (): void => {};
  const tab: Tab = {
    host,
    memory,
    token: browser.signedIn,
    knowledge: { mayShow: new Map() },
    connections: new Set(),
    heard: new Map(),
    userOf: (headers) => (browser.credentials === "cookie" ? browser.signedIn : headers?.authorization),
    onUserQuestion: () => noteUserQuestion(world, tab),
    reload: () => tabs.includes(tab) && tab.load(Math.random() < 0.5 ? "unloads" : "crashes"),
    state: () => overlay.getStore().getState(),
    act: (use) => on(host, () => void Promise.resolve(use(overlay)).catch(() => {})),
    fire: (type, fields) => on(host, () => window.dispatchEvent(Object.assign(new Event(type), fields))),
    url: () => document.location.href,
    route(to) {
      document.location = new URL(to);
      leaveContext();
      leaveContext = overlay.setContext("url", to);
    },
    setHidden(hidden) {
      document.hidden = hidden;
      tab.fire("visibilitychange");
    },
    isHidden: () => document.hidden,
    leave(how) {
      if (how !== "crashes") tab.fire("pagehide", { persisted: how === "is cached" });
      Object.assign(host, how === "is cached" ? { pausedUntil: Infinity } : { isDead: true });
      for (const cut of tab.connections) cut(false);
      tabs.splice(tabs.indexOf(tab), 1);
      if (how === "is cached") browser.cached.push(tab);
    },
    load(how, to = tab.url()) {
      const index = tabs.indexOf(tab);
      tab.leave(how);
      const stored = [...browser.localStorage.values()];
      if (stored.some((value) => value.includes("submitToolResult"))) world.reached.add("a reload finds a result");
      const next = openTab(world, { memory, sessionId, url: to });
      tabs.splice(index, 0, tabs.pop());
      return next;
    },
  };
  const headers =
    browser.credentials === "token" ? ({ refresh }) => ({ authorization: tab.token, refresh }) : undefined;
  const link = linkFromStub(createStub(world, tab));
  const overlay = on(host, () => createOverlay(link, { sessionId, headers, widgets: [picker] }));
  overlay.getStore().subscribe((state, before) => {
    if (state.conversationKey !== before.conversationKey) {
      for (const id of tab.heard.keys()) if (id !== state.sessionId) tab.heard.delete(id);
    }
    if (state.items !== before.items || state.run !== before.run) checkTimeline(world, tab);
    noteOutbox(world, tab);
    // Nothing is drawn between two changes that come in the same turn.
    queueMicrotask(() => checkShown(world, tab));
  });
  forgetUsers(world, tab, { presumed: browser.lastKnown });
  tabs.push(tab);
  browser.focused = tab;
  on(host, () => {
    registerPageTools(world, tab, overlay);
    overlay.tools.register(question);
    tab.route(url);
    overlay.connect();
  });
  return tab;
}

/** Brings back the tab's last cached page, as it was left. */
export function goBack(world: World, tab: Tab): void {
  const { browser, tabs } = world;
  const page = browser.cached.findLast(({ memory }) => memory === tab.memory);
  if (!page) return;
  const index = tabs.indexOf(tab);
  browser.cached.splice(browser.cached.indexOf(page), 1);
  tab.leave("is cached");
  tabs.splice(index, 0, page);
  browser.focused = page;
  page.host.pausedUntil = world.clock.now();
  world.reached.add(`a cached page returns to ${page.token === browser.signedIn ? "the same" : "another"} user`);
  const { presumed, distrusted } = page.knowledge;
  forgetUsers(world, page, { presumed, distrusted });
  page.fire("pageshow", { persisted: true });
}
