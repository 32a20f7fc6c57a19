import { controlPage, type PageControlOptions } from "../page/index.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useChatOverlay, useStrings } from "./provider.js";
import { useLatest } from "./tool-hooks.js";

/**
 * Lets an agent that has `pageControl()` read and use the page, while this component is mounted.
 *
 * @example
 * usePageControl({ within: "main" });
 */
export function usePageControl(options: Omit<PageControlOptions, "strings"> = {}): void {
  const overlay = useChatOverlay();
  const latest = useLatest({ ...options, strings: useStrings().page });
  useBrowserLayoutEffect(
    () => controlPage(overlay, new Proxy({}, { get: (_, key) => Reflect.get(latest.getState(), key) })),
    [overlay, latest],
  );
}
