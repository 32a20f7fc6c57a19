import { below } from "./random.js";
import type { Tab } from "./tab.js";
import type { World } from "./world.js";

/** What all tabs share. */
export interface Browser {
  /** A cookie changes for every page at once. A token is held by the page that got it. */
  credentials: "cookie" | "token";
  /** Who is at the keyboard. Undefined after a sign-out. */
  signedIn: string | undefined;
  /** Whom the server last named to any page, unless a page has since found them gone. */
  lastKnown?: string;
  hasChangedUser?: boolean;
  isOffline?: boolean;
  localStorage: Map<string, string>;
  focused?: Tab;
  /** The pages in the back/forward cache. They get no events, and their timers wait. */
  cached: Tab[];
}

/** The longest that a storage event takes to reach another tab. */
export const storageEventMs = 5;

export function webStorage(values: Map<string, string>, onChange: (key: string) => void = () => {}) {
  return {
    get length() {
      return values.size;
    },
    key: (index: number) => [...values.keys()][index] ?? null,
    getItem: (key: string) => values.get(key) ?? null,
    setItem(key: string, value: string): void {
      if (values.get(key) !== value) onChange(key);
      values.set(key, value);
    },
    removeItem(key: string): void {
      if (values.delete(key)) onChange(key);
    },
  };
}

export function localStorageOf(world: World, writer: () => Tab) {
  return webStorage(world.browser.localStorage, (key) => {
    for (const tab of world.tabs.filter((tab) => tab !== writer())) {
      world.clock.after(
        tab.host,
        below(storageEventMs),
        () => world.tabs.includes(tab) && tab.fire("storage", { key }),
      );
    }
  });
}

/** A frozen tab thaws when the person comes back to it. */
export function turnTo(world: World, tab: Tab): void {
  tab.host.pausedUntil = world.clock.now();
  if (world.browser.focused !== tab) tab.fire("focus");
  world.browser.focused = tab;
}

export function goOffline({ browser, tabs }: World): void {
  browser.isOffline = true;
  for (const tab of tabs) for (const cut of tab.connections) cut(false);
}

/** A browser that had a network all along, with nothing behind it, fires no event. */
export function comeOnline({ browser, tabs, clock }: World, isAnnounced: boolean): void {
  if (browser.isOffline && isAnnounced) {
    for (const tab of tabs) clock.after(tab.host, 0, () => tabs.includes(tab) && tab.fire("online"));
  }
  browser.isOffline = false;
}
