import { type ReactNode, useState } from "react";
import { createStore, type StoreApi } from "zustand/vanilla";
import type { HumanToolProps } from "../client/renderer-props.js";
import { type Scope, scopeOf } from "../client/scope.js";
import { type ToolAvailability, type ToolHandler, type ToolOptions, whyUnavailable } from "../client/tool-registry.js";
import type { JsonObject } from "../contract/schema.js";
import type { PageToolSpec, Tool } from "../contract/tool.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useChatOverlay } from "./provider.js";

/** Draws a question, open or settled. It may use hooks. Where it gives null, the default card shows. */
export type HumanToolRenderer<Input = JsonObject, Output = unknown> = (
  props: HumanToolProps<Input, Output>,
) => ReactNode;

/** What `useHumanTool` registers, so that a card can follow the renders of the component that owns it. */
export type LiveRenderer = Pick<StoreApi<{ render: HumanToolRenderer }>, "getState" | "subscribe">;

type InlineSpec<Input, Mode> = PageToolSpec<Input> & { kind?: undefined; mode?: Mode };

/**
 * Runs a tool in the page while this component is mounted. A call always meets the latest render's handler.
 *
 * @example
 * useFrontendTool(draftReply, ({ text }) => setReply(text), { scope: ticketId });
 */
export function useFrontendTool<Input = JsonObject, Output = unknown>(
  tool: Tool<Input, Output, "frontend"> | InlineSpec<Input, "frontend">,
  handler: ToolHandler<NoInfer<Input>, NoInfer<Output>>,
  options: ToolOptions<NoInfer<Input>> = {},
): void {
  const { tools } = useChatOverlay();
  const latest = useLatest({ tool, handler, options });
  useBrowserLayoutEffect(() => {
    const run: typeof handler = (input, context) => latest.getState().handler(input, context);
    const scope = (): Scope => scopeOf(latest.getState().options);
    const onInput: typeof options.onInput = (partial, context) => latest.getState().options.onInput?.(partial, context);
    return tools.register(liveTool(latest), run, { ...liveAvailability(latest), onInput, scope });
  }, [tools, latest, tool.name]);
}

/**
 * Lets the assistant ask a person, in the chat, while this component is mounted.
 *
 * @example
 * useHumanTool(checkoutConfirm, ({ respond }) => <button onClick={() => respond({ confirmed: true })}>Pay</button>);
 */
export function useHumanTool<Input = JsonObject, Output = unknown>(
  tool: Tool<Input, Output, "human"> | InlineSpec<Input, "human">,
  render: HumanToolRenderer<NoInfer<Input>, NoInfer<Output>>,
  options: ToolAvailability = {},
): void {
  const { tools } = useChatOverlay();
  const latest = useLatest({ tool: { ...tool, mode: "human" as const }, render, options });
  useBrowserLayoutEffect(
    () => tools.register(liveTool(latest), latest, liveAvailability(latest)),
    [tools, latest, tool.name],
  );
}

/** A store that holds what the last committed render gave. */
export function useLatest<Value>(value: Value): StoreApi<Value> {
  const [store] = useState(() => createStore(() => value));
  useBrowserLayoutEffect(() => store.setState(value, true));
  return store;
}

/** An inline spec is a new object at each render. Reading through to the latest spares registering it again. */
function liveTool<Spec extends object>(latest: { getState(): { tool: Spec } }): Spec {
  return new Proxy({ ...latest.getState().tool }, { get: (_, key) => Reflect.get(latest.getState().tool, key) });
}

function liveAvailability(latest: { getState(): { options: ToolAvailability } }): ToolAvailability {
  const unavailableReason = (): string | undefined => whyUnavailable(latest.getState().options);
  return { available: () => !unavailableReason(), unavailableReason };
}
