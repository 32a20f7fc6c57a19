import { type ReactNode, useMemo, useSyncExternalStore } from "react";
import { createStore } from "zustand/vanilla";
import type { ToolOutcome } from "../client/outcome.js";
import { randomId } from "../client/platform.js";
import type { ToolCallItem } from "../client/state.js";
import { Boundary } from "./boundary.js";
import { useChatOverlay } from "./provider.js";
import type { HumanToolRenderer, LiveRenderer } from "./tool-hooks.js";

interface HumanToolCardProps {
  item: ToolCallItem;
  /** Shown if the page has no renderer for the tool, or it throws or gives null. */
  fallback: ReactNode;
  settle(outcome: ToolOutcome): Promise<boolean>;
}

/** Draws a question with whichever renderer is registered for it now. */
export function HumanToolCard(props: HumanToolCardProps): ReactNode {
  const { tools } = useChatOverlay();
  const find = () => tools.get(props.item.name)?.renderer as LiveRenderer | HumanToolRenderer | undefined;
  const renderer = useSyncExternalStore(tools.subscribe, find, find);
  // Each registration has a key of its own: a renderer's hooks outlast its closures, and never meet another's.
  const current = useMemo(() => renderer && { key: randomId(), renderer: asLive(renderer) }, [renderer]);
  return current ? <LiveCard key={current.key} renderer={current.renderer} {...props} /> : props.fallback;
}

/** `tools.register` can be given a plain function. */
function asLive(renderer: LiveRenderer | HumanToolRenderer): LiveRenderer {
  return typeof renderer === "function" ? createStore(() => ({ render: renderer })) : renderer;
}

function LiveCard({ renderer, ...props }: HumanToolCardProps & { renderer: LiveRenderer }): ReactNode {
  const { render } = useSyncExternalStore(renderer.subscribe, renderer.getState, renderer.getState);
  return (
    <Boundary inputs={[props.item, render]} fallback={props.fallback}>
      <Question {...props} render={render} />
    </Boundary>
  );
}

function Question({ item, fallback, settle, render }: HumanToolCardProps & { render: HumanToolRenderer }): ReactNode {
  const { input, callId, name, status, result } = item;
  const respond = (output: unknown) => settle({ result: output });
  // Plain JavaScript may write `onClick={reject}`, which passes an event.
  const reject = (reason?: string) => settle({ denied: true, reason: typeof reason === "string" ? reason : "" });
  return render({ input, callId, name, status, result, respond, reject }) || fallback;
}
