import { watchPageMoves } from "./page-moves.js";
import { afterRender, isInPage, sleep } from "./platform.js";
import type { ToolRegistry } from "./tool-registry.js";
import type { WhenRendered } from "./types.js";

const renderMs = 10_000;
/** How long a step through the history takes to show that it has begun. There may be nowhere to go. */
const historyMs = 1_000;
/** How long a page that began to unload leaves its results for the next page to send. It may be a download. */
const unloadMs = 5_000;
/** How long a new route has in which to register something, as after fetching its data. It may have nothing. */
const routeMs = 2_000;

export type Navigation = ReturnType<typeof createNavigation>;

interface Registered {
  additions: number;
  names: Set<string>;
}

/** A result carries the page's tools and context, so after a handler that navigates it must wait for the new page. */
export function createNavigation(registry: ToolRegistry) {
  const renderers = new Set<WhenRendered>();
  let settling: Promise<unknown> = Promise.resolve();

  async function rendered(isNewPage = false): Promise<void> {
    const waiting = new AbortController();
    const { signal } = waiting;
    await sleep(renderMs, { until: Promise.all([...renderers].map((each) => each({ isNewPage, signal }))) });
    waiting.abort();
  }

  /** Waits for a new page to register something, given what the last one had. */
  async function arrival(before: Registered): Promise<void> {
    const timeIsUp = sleep(routeMs, { inBackground: true }).then(() => true);
    while (isBetweenPages(before, registered())) if (await Promise.race([timeIsUp, registry.nextAddition()])) break;
    await rendered(true);
    await afterRender();
  }

  function registered(): Registered {
    return { additions: registry.additions(), names: new Set(registry.names()) };
  }

  /** Call it just before a handler starts, and `settle` when it ends. */
  function watch(onPerson: () => void): { begun?: Promise<void>; isUnloading(): boolean; settle(): Promise<void> } {
    if (!isInPage()) return { isUnloading: () => false, settle: async () => {} };
    const [route, before] = [routeNow(), registered()];
    const moves = watchPageMoves(onPerson);
    // Asked in the same turn as the handler, a framework holds this back along with any navigation that it starts.
    const started = rendered();
    async function settle(): Promise<void> {
      await Promise.all([started, rendered()]);
      if (moves.isStepping()) await sleep(historyMs, { until: moves.begun }).then(() => rendered());
      await afterRender();
      if (moves.isUnloading()) await sleep(unloadMs);
      else if (routeNow() !== route) await arrival(before);
      moves.stop();
    }
    return {
      begun: moves.begun,
      isUnloading: moves.isUnloading,
      settle() {
        const settled = settle();
        settling = Promise.all([settling, settled]).then(() => {});
        return settled;
      },
    };
  }

  return {
    watch,
    rendered,
    /** Resolves once the page is the one that its finished handlers have led to. */
    settled: (): Promise<unknown> => settling,
    /** For a page that has just loaded, and may have the last page's results to send. */
    arrive(): void {
      settling = isInPage() ? afterRender().then(() => arrival({ additions: 0, names: new Set() })) : Promise.resolve();
    },
    addRenderer(whenRendered: WhenRendered): () => void {
      renderers.add(whenRendered);
      return () => renderers.delete(whenRendered);
    },
  };
}

/** A layout may renew its context as soon as the URL changes, so a page that has only lost names has not arrived either. */
function isBetweenPages(before: Registered, now: Registered): boolean {
  const hasOnlyLost = now.names.size < before.names.size && [...now.names].every((name) => before.names.has(name));
  return hasOnlyLost || now.additions === before.additions;
}

/** A query or an anchor changes no route, but a hash router's path does. */
function routeNow(): string {
  const { pathname = "", hash = "" } = document.location ?? {};
  return pathname + (/^#!?\/[^?]*/.exec(hash)?.[0] ?? "");
}
