import { linkFromStub } from "../../sdk/client/connect-link.js";
import { createOverlay } from "../../sdk/client/overlay.js";
import type { ChatState } from "../../sdk/client/state.js";
import type { ChatOverlayClient } from "../../sdk/client/types.js";
import { checkTimeline } from "./checks.js";
import { on } from "./clock.js";
import { createStub, type Line } from "./network.js";
import { handlerOf, pageTools, question } from "./tools.js";
import type { World } from "./world.js";

export interface Tab extends Line {
  state(): ChatState;
  /** Does something in the page. A command that fails shows in the store, as it does for a person. */
  act(use: (overlay: ChatOverlayClient) => unknown): void;
  setHidden(hidden: boolean): void;
  isHidden(): boolean;
  /** As when a page unloads: none of its code runs again, not even to clean up. */
  close(): void;
}

/** `storage` is its sessionStorage, which a reload keeps. */
export function openTab(world: World, { storage = new Map<string, string>(), sessionId = undefined } = {}): Tab {
  const window = Object.assign(new EventTarget(), {
    localStorage: webStorage(world.storage),
    sessionStorage: webStorage(storage),
  });
  const document = { hidden: false };
  const host = { name: `the tab opened at ${world.clock.now()} ms`, window, document, isDead: false };
  const line: Line = {
    host,
    connections: new Set(),
    heard: new Map(),
    reload() {
      if (
        [...world.storage.keys()].some(
          (key) => key.includes(":outbox:") && world.storage.get(key).includes("submitToolResult"),
        )
      )
        world.reached.add("a reload finds a result");
      tab.close();
      openTab(world, { storage, sessionId });
    },
  };
  const overlay = on(host, () => createOverlay(linkFromStub(createStub(world, line)), { sessionId }));
  const tab: Tab = {
    ...line,
    state: overlay.getStore().getState,
    act: (use) => on(host, () => void Promise.resolve(use(overlay)).catch(() => {})),
    setHidden(hidden) {
      document.hidden = hidden;
      on(host, () => window.dispatchEvent(new Event("visibilitychange")));
    },
    isHidden: () => document.hidden,
    close() {
      host.isDead = true;
      for (const cut of line.connections) cut(false);
      world.tabs.splice(world.tabs.indexOf(tab), 1);
    },
  };
  overlay.getStore().subscribe((state, before) => {
    if (state.items !== before.items || state.run !== before.run) checkTimeline(world, tab);
  });
  on(host, () => {
    for (const tool of pageTools) overlay.tools.register(tool, handlerOf(world, tool.name));
    overlay.tools.register(question);
    overlay.connect();
  });
  world.tabs.push(tab);
  return tab;
}

function webStorage(values: Map<string, string>) {
  return {
    get length() {
      return values.size;
    },
    key: (index: number) => [...values.keys()][index] ?? null,
    getItem: (key: string) => values.get(key) ?? null,
    setItem: (key: string, value: string) => values.set(key, value),
    removeItem: (key: string) => values.delete(key),
  };
}
