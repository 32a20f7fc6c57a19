import { useCallback, useEffect, useRef, useState } from "react";
import { isPassing, messageOf } from "./api.js";

export interface Loaded<Value> {
  value?: Value;
  /** Beside a value, it says that the value may be out of date. */
  error?: string;
  isRetrying?: boolean;
}

/** How often a list is read again. */
export const listRefreshMs = 3_000;
const retryMs = 2_000;
const timeoutMs = 20_000;

/**
 * Loads whenever `request` says something else, every `refreshMs` while the tab shows, and until a passing fault is over.
 * What was loaded for another request is never given.
 */
export function useLoaded<Request, Value>(
  load: (request: Request, options: { signal: AbortSignal; timeoutMs: number }) => Promise<Value>,
  request: Request,
  refreshMs?: number,
): Loaded<Value> & { reload(): void } {
  const key = JSON.stringify(request);
  const [loaded, setLoaded] = useState<Loaded<Value> & { key?: string }>({});
  const [reloads, setReloads] = useState(0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a reload starts the loop again
  useEffect(() => {
    const left = new AbortController();
    const { signal } = left;
    async function loadOnce(): Promise<number | undefined> {
      try {
        const value = await load(JSON.parse(key), { signal, timeoutMs });
        if (!signal.aborted) setLoaded({ key, value });
        return refreshMs;
      } catch (thrown) {
        if (signal.aborted) return;
        const [error, isRetrying] = [messageOf(thrown), isPassing(thrown)];
        setLoaded((before) => ({ ...(isRetrying && before.key === key && before), key, error, isRetrying }));
        return isRetrying ? retryMs : undefined;
      }
    }
    void (async () => {
      for (let ms = await loadOnce(); ms !== undefined; ms = await loadOnce()) {
        await pause(ms);
        if (signal.aborted) return;
      }
    })();
    return () => left.abort();
  }, [load, key, refreshMs, reloads]);
  const reload = useCallback(() => setReloads((before) => before + 1), []);
  return { ...(loaded.key === key && loaded), reload };
}

/** Lasts for `ms`, and then for as long as the tab is hidden. */
async function pause(ms: number): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, ms));
  if (document.hidden)
    await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
}

export interface Action {
  /** Does nothing while earlier work is under way. */
  run(work: () => Promise<unknown>): Promise<void>;
  isBusy: boolean;
  /** Why the last work failed. */
  error?: string;
}

/** For what a button does. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  // Two clicks can come before one render.
  const isBusy = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isBusy.current) return;
    isBusy.current = true;
    setState({ isBusy: true });
    const error = await work().then(() => undefined, messageOf);
    isBusy.current = false;
    setState({ isBusy: false, error });
  }
  return { ...state, run };
}
