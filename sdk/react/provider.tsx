import { createContext, type ReactNode, useContext, useEffect, useMemo, useSyncExternalStore } from "react";
import type { ChatState } from "../client/state.js";
import type { ChatOverlayClient } from "../client/types.js";

const OverlayContext = createContext<ChatOverlayClient | undefined>(undefined);

export interface ChatOverlayProviderProps {
  overlay: ChatOverlayClient;
  children?: ReactNode;
}

/** Gives the overlay to the components inside, and follows its conversation while mounted. */
export function ChatOverlayProvider({ overlay, children }: ChatOverlayProviderProps): ReactNode {
  useEffect(() => overlay.connect(), [overlay]);
  return <OverlayContext.Provider value={overlay}>{children}</OverlayContext.Provider>;
}

export function useChatOverlay(): ChatOverlayClient {
  const overlay = useContext(OverlayContext);
  if (!overlay) throw new Error("Sidecall's hooks and components must be inside <ChatOverlayProvider>.");
  return overlay;
}

/** Reads from the store, and renders again only when what `selector` gives is a different value. */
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
