import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useChatOverlay } from "./provider.js";

/**
 * Tells the model what the user is looking at, while this component is mounted: any JSON value, or undefined.
 *
 * @example
 * usePageContext("product", { sku: product.sku, price: product.price });
 */
export function usePageContext(name: string, value: unknown): void {
  const overlay = useChatOverlay();
  // A value written inline is a new object at each render.
  const json = JSON.stringify(value);
  useBrowserLayoutEffect(() => overlay.setContext(name, json && JSON.parse(json)), [overlay, name, json]);
}
