import { createContext, type RefObject, useContext, useEffect, useState } from "react";
import { useChatOverlay } from "./provider.js";

/** True for a conversation that lies under the list of conversations. */
export const CoveredContext = createContext(false);

/** Counts the current conversation as read for as long as this element is on the screen. */
export function useReading(element: RefObject<Element | null>, isUsers: boolean): void {
  const overlay = useChatOverlay();
  const isCovered = useContext(CoveredContext);
  const [isInView, setInView] = useState(false);
  useEffect(() => {
    // An app's tests may run in a simulated DOM, which has no layout to observe.
    if (!element.current || typeof IntersectionObserver === "undefined") return;
    const observer = new IntersectionObserver((entries) => setInView(entries.at(-1)?.isIntersecting === true));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  const isReading = isUsers && isInView && !isCovered;
  useEffect(() => (isReading ? overlay.startReading() : undefined), [overlay, isReading]);
}
