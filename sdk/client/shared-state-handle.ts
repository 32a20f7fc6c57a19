import type { JsonObject } from "../contract/schema.js";

/** How a shared state stands, beside its value. */
export interface SharedStateInfo<Value = JsonObject> {
  /** "unsaved" until the server has all that was set, and "refused" if it will not take the value as it is. */
  status: "loading" | "saved" | "unsaved" | "refused";
  /** Why it is refused, or why the last try to load or save it failed. */
  error: string | undefined;
  /** The model is writing an edit, and the value shows that already. */
  isPreview: boolean;
  /** The members that lost to a later write from another tab, as they were. */
  replaced: Partial<Value> | undefined;
}

/** A value that the person shares with the model: the current conversation's, or the user's. */
export interface SharedStateHandle<Value = JsonObject> {
  /** It keeps its identity until it changes. */
  get(): Value;
  /** Shows at once, and is saved within about a second, or when the line is back. */
  set(value: Value | ((value: Value) => Value)): void;
  /** Calls `listener` when the value or its `info` changes. Gives the function that stops that. */
  subscribe(listener: (value: Value) => void): () => void;
  info(): SharedStateInfo<Value>;
  /** Swaps the members in `replaced` with the present ones. */
  restore(): void;
  dropReplaced(): void;
  /** Goes back to the initial value, and resolves once the server has that. */
  clear(): Promise<void>;
  /** Loads the value if need be, and saves now what would be saved soon. A message or an approval does this by itself. */
  save(): Promise<void>;
}

/** A state of the user's scope that has something in it. */
export interface Memory {
  name: string;
  /** Its title, or else words made from its name. */
  title: string;
  value: JsonObject;
}

export interface LiveState<Value> extends Omit<SharedStateHandle<Value>, "set" | "subscribe"> {
  set(value: Value): void;
  subscribe(listener: () => void): () => void;
}

/** What was shown, and what the person has made of it. */
export interface Typed {
  base: JsonObject;
  shown: JsonObject;
}

interface RelayOptions {
  /** The value until something is set. */
  peek(): JsonObject;
  /** Resolves once `attach` has been called. */
  load(): Promise<unknown>;
  /** Called for each subscription. Gives the function for its end. */
  watch?(): () => void;
}

export const loadingInfo: SharedStateInfo = {
  status: "loading",
  error: undefined,
  isPreview: false,
  replaced: undefined,
};

/** A handle that works at once, although the code behind it loads on demand. */
export function createRelay({ peek, load, watch }: RelayOptions) {
  const listeners = new Set<() => void>();
  let live: LiveState<JsonObject> | undefined;
  let typed: Typed | undefined;
  let waitingInfo = loadingInfo;
  let detach: (() => void) | undefined;

  const value = (): JsonObject => live?.get() ?? typed?.shown ?? peek();
  function start(): void {
    if (live) return;
    load().catch((error) => {
      if (waitingInfo.error) return;
      waitingInfo = { ...loadingInfo, error: String(error) };
      notify();
    });
  }
  function notify(): void {
    for (const listener of [...listeners]) listener();
  }

  const handle: SharedStateHandle = {
    get() {
      start();
      return value();
    },
    set(given) {
      start();
      const base = typed?.base ?? (live ? {} : structuredClone(peek()));
      const shown = typeof given === "function" ? given(value()) : given;
      if (live) return live.set(shown);
      typed = { base, shown };
      notify();
    },
    subscribe(listener) {
      start();
      const each = (): void => listener(value());
      const stopWatching = watch?.();
      listeners.add(each);
      return () => listeners.delete(each) && stopWatching?.();
    },
    info: () => live?.info() ?? waitingInfo,
    restore: () => live?.restore(),
    dropReplaced: () => live?.dropReplaced(),
    clear: () => load().then(() => live?.clear()),
    save: () => load().then(() => live?.save()),
  };
  return {
    handle,
    /** From now on it passes everything on. `open` is given what has been set so far. */
    attach(open: (typed: Typed | undefined) => LiveState<JsonObject>): void {
      detach?.();
      live = open(typed);
      typed = undefined;
      detach = live.subscribe(notify);
      notify();
    },
    /** The user has gone. */
    forget(): void {
      typed = undefined;
      notify();
    },
  };
}
