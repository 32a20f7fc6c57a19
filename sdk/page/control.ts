// The entry of the chunk: the tools, and what the person sees of them.
import type { ChatState, ToolCallItem } from "../client/state.js";
import type { ToolContext } from "../client/tool-registry.js";
import type { ChatOverlayClient } from "../client/types.js";
import type { JsonObject } from "../contract/schema.js";
import { showStopBar } from "./stop-bar.js";
import { createPageTools } from "./tools.js";
import type { PageControlOptions } from "./types.js";
import { englishPage } from "./words.js";

export type Verb = "read" | "point" | "click" | "fill" | "navigate";
export type PageControl = ReturnType<typeof startPageControl>;

export function startPageControl(overlay: ChatOverlayClient, options: PageControlOptions, ended: AbortSignal) {
  const tools = createPageTools(options, overlay.close);
  const store = overlay.getStore();
  let shown: { callId: string; hide(): void } | undefined;
  let hideBar: (() => void) | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  function follow({ items, run, isOpen }: ChatState): void {
    const isActive = !ended.aborted && (run === "running" || run === "waiting");
    const turn = isActive ? items.findLast(({ turnId, posted }) => turnId && !posted) : undefined;
    const actions = items.filter(
      (item): item is ToolCallItem =>
        item.turnId === turn?.turnId && item.type === "tool" && /^page\.(click|fill|navigate)$/.test(item.name),
    );
    const asking = actions.find(({ status }) => status === "awaiting-approval");
    if (shown?.callId !== asking?.callId) {
      shown?.hide();
      shown = asking && { callId: asking.callId, hide: tools.show(String(asking.input.ref)) };
    }
    // An open chat has a Stop of its own.
    if (!isOpen && actions.some(({ approved }) => approved)) {
      hideBar ??= showStopBar(options.strings ?? englishPage, () => void overlay.stop().catch(() => {}));
    } else {
      hideBar?.();
      hideBar = undefined;
    }
  }

  const unsubscribe = store.subscribe(follow);
  const end = (): void => {
    unsubscribe();
    follow(store.getState());
  };
  ended.addEventListener("abort", end);
  (ended.aborted ? end : follow)(store.getState());

  return {
    references: tools.references,
    /** One at a time, so that each result has only its own action's changes. */
    run(verb: Verb, input: JsonObject, { signal, decidedBy }: ToolContext): Promise<unknown> {
      const result = queue.then(() => {
        for (const each of [signal, ended]) each.throwIfAborted();
        // The server never lets a grant cover a call that says `submit`.
        return tools[verb](input as never, input.submit === true || decidedBy === "user");
      });
      queue = result.catch(() => {});
      return result;
    },
  };
}
