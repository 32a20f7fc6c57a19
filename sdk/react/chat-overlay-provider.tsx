import { type ReactNode, useEffect, useMemo, useRef } from "react";
import type { ChatOverlayClient } from "../client/types.js";
import type { ChatComponents } from "./parts.js";
import { ComponentsContext, OverlayContext, StringsContext } from "./provider.js";
import { type StringsOverride, withEnglish } from "./strings.js";
import { useWhenRendered } from "./when-rendered.js";

export interface ChatOverlayProviderProps {
  overlay: ChatOverlayClient;
  /** Words in place of the English ones: `turkish`, or any of your own. */
  strings?: StringsOverride;
  /** Their language, such as "de-CH", for screen readers and for times. Defaults to `strings.locale`. */
  locale?: string;
  /** Parts of your own, in place of the built-in ones. Define each outside any component, so that it keeps its state. */
  components?: ChatComponents;
  children?: ReactNode;
}

/** Gives the overlay to the components inside, and follows its conversation while mounted. */
export function ChatOverlayProvider(props: ChatOverlayProviderProps): ReactNode {
  const { overlay, strings, locale, children } = props;
  const [whenRendered, probe] = useWhenRendered();
  useEffect(() => overlay.connect({ whenRendered }), [overlay, whenRendered]);

  // An object written inline must not make every item render again.
  const json = JSON.stringify(withEnglish(strings, locale));
  const { words, mistakes } = useMemo((): ReturnType<typeof withEnglish> => JSON.parse(json), [json]);
  useEffect(() => {
    if (mistakes[0]) console.warn(`Sidecall: these strings are not valid, and are left out: ${mistakes.join(", ")}.`);
  }, [mistakes]);

  // This is only a cache, so a render may write it.
  const components = useRef<ChatComponents>({});
  const given = props.components ?? {};
  if (!isSame(given, components.current)) components.current = given;

  return (
    <OverlayContext.Provider value={overlay}>
      <StringsContext.Provider value={words}>
        <ComponentsContext.Provider value={components.current}>{children}</ComponentsContext.Provider>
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
