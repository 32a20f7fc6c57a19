import { createContext, type ReactNode, useContext, useEffect, useMemo, useSyncExternalStore } from "react";
import type { ChatState } from "../client/state.js";
import type { ChatOverlayClient } from "../client/types.js";
import { english, type Strings, type StringsOverride, withEnglish } from "./strings.js";

const OverlayContext = createContext<ChatOverlayClient | undefined>(undefined);
const StringsContext = createContext<Strings>(english);

export interface BasicProviderProps {
  overlay: ChatOverlayClient;
  /** Words in place of the English ones: `turkish`, or any of your own. */
  strings?: StringsOverride;
  /** Their language, such as "de-CH", for screen readers and for times. Defaults to `strings.locale`. */
  locale?: string;
  children?: ReactNode;
}

/** The provider less the parts that the embed does without. */
export function BasicProvider({ overlay, strings, locale = strings?.locale, children }: BasicProviderProps): ReactNode {
  useEffect(() => overlay.connect(), [overlay]);
  // An object written inline must not make every item render again.
  const json = JSON.stringify({ ...strings, locale });
  const merged = useMemo(() => withEnglish(JSON.parse(json)), [json]);
  return (
    <OverlayContext.Provider value={overlay}>
      <StringsContext.Provider value={merged}>{children}</StringsContext.Provider>
    </OverlayContext.Provider>
  );
}

/** This overlay's words, for parts of your own. */
export function useStrings(): Strings {
  return useContext(StringsContext);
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
