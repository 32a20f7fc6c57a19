import { toolAlias, widgetAlias } from "../../sdk/contract/names.js";
import type { CallOptions, ModelOptions } from "./language-model.js";

/**
 * The choice as providers take it. The page decides what is on offer, and providers refuse a choice that they cannot
 * meet, so then the model is left free.
 */
export function toolChoiceOf(
  { toolChoice }: ModelOptions,
  offered: readonly { alias: string }[],
): CallOptions["toolChoice"] {
  if (!toolChoice || offered.length === 0) return undefined;
  if (toolChoice === "auto" || toolChoice === "none" || toolChoice === "required") return { type: toolChoice };
  const name = toolChoice.toolName;
  if (typeof name !== "string") {
    throw new TypeError('`toolChoice` must be "auto", "none", "required" or { type: "tool", toolName }');
  }
  const toolName = [toolAlias(name), widgetAlias(name)].find((alias) => offered.some((offer) => offer.alias === alias));
  return toolName ? { type: "tool", toolName } : undefined;
}
