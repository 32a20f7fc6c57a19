import type { Core } from "./core.js";
import { locationNow, scopeNow } from "./scope.js";
import type { ToolCallItem } from "./state.js";
import { type ToolRegistry, whyUnavailable } from "./tool-registry.js";

interface Preview {
  input?: unknown;
  /** Where the page was when the model began to write the call. */
  place: string;
  controller: AbortController;
}

/** The last of a call's input comes with its request for approval, and the person decides by the preview. */
const previewed = ["preparing", "awaiting-approval"];
const mayRun = [...previewed, "requested", "executing"];

/** Gives each page tool's `onInput` its calls as the model writes them, in the tab that asked. */
export function followInputs(core: Core, registry: ToolRegistry): () => void {
  const previews = new Map<string, Preview>();

  function show({ callId, name, input }: ToolCallItem): void {
    const registration = registry.get(name);
    if (!registration?.onInput || whyUnavailable(registration)) return;
    const place = scopeNow(registration) || locationNow();
    const preview = previews.get(callId) ?? { place, controller: new AbortController() };
    const { signal } = preview.controller;
    previews.set(callId, preview);
    if (preview.place !== place) preview.controller.abort();
    if (signal.aborted || preview.input === input || Object.keys(input).length === 0) return;
    preview.input = input;
    // Apart from the store, so that what it throws is reported and stops no other listener.
    queueMicrotask(() => registration.onInput?.(input, { callId, signal }));
  }

  return core.store.subscribe(({ items, run }, before) => {
    if (items === before.items || (run !== "running" && run !== "waiting" && previews.size === 0)) return;
    const calls = items.filter((item) => item.type === "tool");
    for (const [callId, { controller }] of previews) {
      const status = calls.findLast((call) => call.callId === callId)?.status ?? "removed";
      if (mayRun.includes(status)) continue;
      previews.delete(callId);
      if (status !== "succeeded") controller.abort();
    }
    if (!core.isOurs(core.conversation().timeline().run?.clientId)) return;
    for (const call of calls) if (previewed.includes(call.status) && call.mode === "frontend") show(call);
  });
}
