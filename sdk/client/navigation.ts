import { watchPageMoves } from "./page-moves.js";
import { afterRender, isInPage, sleep } from "./platform.js";
import type { ToolRegistry } from "./tool-registry.js";
import type { WhenRendered } from "./types.js";

const renderMs = 10_000;
/** How long a step through the history takes to show that it has begun. There may be nowhere to go. */
const historyMs = 1_000;
/** How long a page that began to unload leaves its results for the next page to send. It may be a download. */
const unloadMs = 5_000;
/** How long a new route has in which to register something, behind a fallback. It may have nothing. */
const routeMs = 2_000;

export type Navigation = ReturnType<typeof createNavigation>;

/** A result carries the page's tools and context, so after a handler that navigates it must wait for the new page. */
export function createNavigation(registry: ToolRegistry) {
  const renderers = new Set<WhenRendered>();
  let settling: Promise<unknown> = Promise.resolve();

  function rendered(): Promise<void> {
    return sleep(renderMs, { until: Promise.all([...renderers].map((whenRendered) => whenRendered())) });
  }

  async function registeredSince(additions: number): Promise<void> {
    if (registry.additions() === additions) await sleep(routeMs, { until: registry.nextAddition() }).then(afterRender);
  }

  /** Call it just before a handler starts, and `settle` when it ends. */
  function watch(): { isUnloading(): boolean; settle(): Promise<void> } {
    if (!isInPage()) return { isUnloading: () => false, settle: async () => {} };
    const [route, additions] = [routeNow(), registry.additions()];
    const moves = watchPageMoves();
    // Asked in the same turn as the handler, a framework holds this back along with any navigation that it starts.
    const started = rendered();
    async function settle(): Promise<void> {
      await Promise.all([started, rendered()]);
      if (moves.isStepping()) await sleep(historyMs, { until: moves.begun }).then(rendered);
      await afterRender();
      if (moves.isUnloading()) await sleep(unloadMs);
      else if (routeNow() !== route) await registeredSince(additions);
      moves.stop();
    }
    return {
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
    /** Resolves once the page is the one that its finished handlers have led to. */
    settled: (): Promise<unknown> => settling,
    /** For a page that has just loaded, and may have the last page's results to send. */
    arrive(): void {
      settling = isInPage() ? afterRender().then(() => registeredSince(0)) : Promise.resolve();
    },
    addRenderer(whenRendered: WhenRendered): () => void {
      renderers.add(whenRendered);
      return () => renderers.delete(whenRendered);
    },
  };
}

/** A query or an anchor changes no route, but a hash router's path does. */
function routeNow(): string {
  const { pathname = "", hash = "" } = document.location ?? {};
  return pathname + (/^#!?\/[^?]*/.exec(hash)?.[0] ?? "");
}
