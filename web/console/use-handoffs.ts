import { useEffect, useState } from "react";
import type { OpenHandoff } from "sidecall/protocol";
import { handoffs, isPassing, messageOf } from "./api.js";
import type { Loaded } from "./use-loaded.js";

export interface Handoffs {
  /** Oldest first. */
  open: OpenHandoff[];
  hasMore: boolean;
  /** `Date.now()` when their ages were true. */
  readTime: number;
}

const retryMs = 2_000;
/** The server holds a request for up to 25 seconds. */
const timeoutMs = 40_000;

/** The open handoffs, kept current by one waiting request, even in a hidden tab. */
export function useHandoffs(): Loaded<Handoffs> {
  const [loaded, setLoaded] = useState<Loaded<Handoffs>>({});
  useEffect(() => {
    const left = new AbortController();
    const { signal } = left;
    void (async () => {
      for (let version = ""; !signal.aborted; ) {
        try {
          const page = await handoffs.listHandoffs({ version, pageSize: 200 }, { signal, timeoutMs });
          version = page.version;
          setLoaded({ value: { open: page.handoffs, hasMore: page.nextPageToken !== "", readTime: Date.now() } });
        } catch (error) {
          if (signal.aborted) return;
          if (!isPassing(error)) return setLoaded({ error: messageOf(error) });
          setLoaded(({ value }) => ({ value, error: messageOf(error) }));
          // So that the next answer comes at once, and takes the warning away.
          version = "";
          await new Promise((resolve) => setTimeout(resolve, retryMs));
        }
      }
    })();
    return () => left.abort();
  }, []);
  return loaded;
}
