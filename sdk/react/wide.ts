import { type RefObject, useState } from "react";
import { useBrowserLayoutEffect } from "./layout-effect.js";

/** The list's column, and a chat that is still wider than a popup. */
const twoColumnsWidth = 720;

/** Whether the panel that holds `inside` has room for the list beside the chat. */
export function useIsWide(inside: RefObject<Element | null>, isWanted: boolean): boolean {
  const [isWide, setWide] = useState(false);
  useBrowserLayoutEffect(() => {
    const panel = inside.current?.closest(".sc-panel");
    // An app's tests may run in a simulated DOM, which has no layout to observe.
    if (!isWanted || !panel || typeof ResizeObserver === "undefined") return;
    const measure = (): void => setWide(panel.clientWidth >= twoColumnsWidth);
    const sizes = new ResizeObserver(measure);
    measure();
    sizes.observe(panel);
    return () => sizes.disconnect();
  }, [inside, isWanted]);
  return isWanted && isWide;
}
