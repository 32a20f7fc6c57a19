import { useEffect, useSyncExternalStore } from "react";

type Load<Module> = () => Promise<Module>;

const loaded = new Map<Load<unknown>, unknown>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/**
 * The module that `load` gives, once it has come. Until then, and if the download fails, a component shows plain text.
 * The next one that mounts asks again.
 */
export function useOnDemand<Module>(load: Load<Module> | undefined): Module | undefined {
  useEffect(() => {
    if (!load || loaded.has(load)) return;
    load().then((module) => {
      loaded.set(load, module);
      for (const listener of listeners) listener();
    }, console.error);
  }, [load]);
  const read = () => load && (loaded.get(load) as Module | undefined);
  return useSyncExternalStore(subscribe, read, () => undefined);
}
