export interface Stored<Value> {
  get(): Value;
  set(value: Value): void;
  subscribe(listener: () => void): () => void;
}

/** A value that survives a reload and is the same in every tab. Where storage is blocked, it lasts for the page. */
export function stored<Value>(key: string, initial: Value): Stored<Value> {
  const listeners = new Set<() => void>();
  let value = load();

  function load(): Value {
    try {
      return JSON.parse(localStorage.getItem(key) ?? "null") ?? initial;
    } catch {
      return initial;
    }
  }

  function show(next: Value): void {
    value = next;
    for (const listener of listeners) listener();
  }

  addEventListener("storage", (event) => event.key === key && show(load()));
  return {
    get: () => value,
    set(next) {
      show(next);
      try {
        localStorage.setItem(key, JSON.stringify(next));
      } catch {}
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** The demo has no sign-in, so each browser makes up a token and keeps it. */
export function visitorToken(): string {
  const token = stored("welt:token", crypto.getRandomValues(new Uint32Array(4)).join("-"));
  token.set(token.get());
  return token.get();
}
