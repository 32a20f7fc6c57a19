import { startTransition, useCallback, useEffect, useRef, useState } from "react";
import type { WhenRendered } from "../client/types.js";

/**
 * Routers change the page in a transition, which React holds back for as long as the new page is loading. React commits
 * the transitions that are pending together, so one of our own shows when the router's has been drawn.
 */
export function useWhenRendered(): WhenRendered {
  const waiting = useRef(new Set<() => void>());
  const [rendered, setRendered] = useState<readonly (() => void)[]>([]);
  useEffect(() => {
    for (const resolve of rendered) if (waiting.current.delete(resolve)) resolve();
  }, [rendered]);
  // The new page may have a provider of its own.
  useEffect(
    () => () => {
      for (const resolve of waiting.current) resolve();
    },
    [],
  );
  return useCallback(
    () =>
      new Promise((resolve) => {
        waiting.current.add(resolve);
        startTransition(() =>
          setRendered((before) => [...before.filter((each) => waiting.current.has(each)), resolve]),
        );
      }),
    [],
  );
}
