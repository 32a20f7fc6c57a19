import { type FocusEvent, type ReactNode, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { createLayer, isInLayer, type Layer } from "../dom/layer.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useIsMounted } from "./mounted.js";
import { Recovering } from "./trouble.js";

/** Puts its children in a layer above the page and its modals, unless they are in one already. */
export function Floating({ children }: { children: ReactNode }): ReactNode {
  return useIsMounted() && <InLayer>{children}</InLayer>;
}

function InLayer({ children }: { children: ReactNode }): ReactNode {
  const home = useRef<HTMLDivElement>(null);
  const [layer, setLayer] = useState<Layer | "outer">();
  useBrowserLayoutEffect(() => {
    if (!home.current || isInLayer(home.current)) return setLayer("outer");
    const made = createLayer(home.current);
    setLayer(made);
    return made.remove;
  }, []);

  const content = <Recovering isFloating>{children}</Recovering>;
  if (layer === "outer") return content;
  // React passes events on from a widget's portal too, wherever in the page that is.
  const onFocus = ({ target }: FocusEvent): void => {
    if (!isInLayer(target)) layer?.stayUnder(target);
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears the controls inside it
    <div ref={home} onFocus={onFocus}>
      {layer && createPortal(content, layer.element)}
    </div>
  );
}
