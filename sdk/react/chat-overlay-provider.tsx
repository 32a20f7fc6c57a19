import { type ReactNode, useEffect, useRef } from "react";
import type { ChatOverlayClient } from "../client/types.js";
import type { ChatComponents } from "./parts.js";
import { AwaitsWordsContext, ComponentsContext, OverlayContext, StringsContext } from "./provider.js";
import type { StringsOverride } from "./strings.js";
import { useWords } from "./use-words.js";
import { useWhenRendered } from "./when-rendered.js";

export interface ChatOverlayProviderProps {
  overlay: ChatOverlayClient;
  /** Words in place of the built-in ones: a whole language, such as `turkish`, or any of your own. */
  strings?: StringsOverride;
  /** The chat's language, such as "de-CH". Defaults to `strings.locale`, and then to the page's `lang`. */
  locale?: string;
  /** Parts of your own, in place of the built-in ones. Define each outside any component, so that it keeps its state. */
  components?: ChatComponents;
  children?: ReactNode;
}

/**
 * Gives the overlay to the components inside, and follows its conversation while mounted.
 *
 * @example
 * <ChatOverlayProvider overlay={overlay}>
 *   <Shop />
 * </ChatOverlayProvider>;
 */
export function ChatOverlayProvider(props: ChatOverlayProviderProps): ReactNode {
  const { overlay, strings, locale, children } = props;
  const [whenRendered, probe] = useWhenRendered();
  useEffect(() => overlay.connect({ whenRendered }), [overlay, whenRendered]);

  const { words, awaited } = useWords({ strings, locale });

  // This is only a cache, so a render may write it.
  const components = useRef<ChatComponents>({});
  const given = props.components ?? {};
  if (!isSame(given, components.current)) components.current = given;

  return (
    <OverlayContext.Provider value={overlay}>
      <StringsContext.Provider value={words}>
        <AwaitsWordsContext.Provider value={awaited !== undefined}>
          <ComponentsContext.Provider value={components.current}>{children}</ComponentsContext.Provider>
        </AwaitsWordsContext.Provider>
      </StringsContext.Provider>
      {probe}
    </OverlayContext.Provider>
  );
}

function isSame(given: object = {}, before: object = {}): boolean {
  const [a, b] = [given, before] as [Record<string, object>, Record<string, object>];
  return Object.keys({ ...a, ...b }).every((name) =>
    name === "fences" ? isSame(a[name], b[name]) : a[name] === b[name],
  );
}
