import { createContext, useContext, useMemo, useSyncExternalStore } from "react";
import type { ChatState } from "../client/state.js";
import type { ChatOverlayClient } from "../client/types.js";
import type { ChatComponents } from "./parts.js";
import { english, type Strings } from "./strings.js";

export const OverlayContext = createContext<ChatOverlayClient | undefined>(undefined);
export const StringsContext = createContext<Strings>(english);
/** True while the words of the first language are being downloaded, and are blank. */
export const AwaitsWordsContext = createContext(false);
/** `Markdown` works outside a provider too, and there its code has no Copy button. */
export const ComponentsContext = createContext<ChatComponents>({ CodeBlock: null });

/**
 * This overlay's words, for parts of your own.
 *
 * @example
 * const { send } = useStrings();
 */
export function useStrings(): Strings {
  return useContext(StringsContext);
}

/**
 * The client that the nearest `ChatOverlayProvider` was given.
 *
 * @example
 * const overlay = useChatOverlay();
 * <button onClick={() => overlay.send("Where is my order?")}>Ask</button>;
 */
export function useChatOverlay(): ChatOverlayClient {
  const overlay = useContext(OverlayContext);
  if (!overlay) throw new Error("Sidecall's hooks and components must be inside <ChatOverlayProvider>.");
  return overlay;
}

/**
 * Reads from the store, and renders again only when what `selector` gives is a different value.
 *
 * @example
 * const itemCount = useChatState((state) => state.items.length);
 */
export function useChatState<Selected>(selector: (state: ChatState) => Selected): Selected {
  const store = useChatOverlay().getStore();
  // React reads a snapshot more than once, and would loop on a selector that builds a new object each time.
  const select = useMemo(() => {
    let last: { state: ChatState; selected: Selected } | undefined;
    return (state: ChatState): Selected => {
      if (last?.state !== state) last = { state, selected: selector(state) };
      return last.selected;
    };
  }, [selector]);
  return useSyncExternalStore(
    store.subscribe,
    () => select(store.getState()),
    () => select(store.getInitialState()),
  );
}

/** For a command that nobody awaits. The store already says why it failed. */
export function unawaited(command: Promise<unknown>): void {
  command.catch(() => {});
}
