import { isInPage } from "../dom/layouts.js";
import { createBubble } from "./bubble.js";
import { createHost } from "./host.js";
import type { Settings } from "./settings.js";

export type View = ReturnType<typeof createView>;

/** The chat's place in the page, with its bubble. */
export function createView(settings: Settings, actions: Parameters<typeof createBubble>[2]) {
  function place() {
    const host = createHost(settings);
    return { host, drawBubble: createBubble(host.inside, () => settings, actions) };
  }

  const view = {
    ...place(),
    /** The host is replaced only if the chat must move, so that a new heading costs nobody their caret. */
    update(next: Settings): void {
      const stays = next.target === settings.target && isInPage(next.props.layout) === isInPage(settings.props.layout);
      settings = next;
      if (stays) return;
      view.host.remove();
      Object.assign(view, place());
    },
  };
  return view;
}

/** Whether the panel is on show, given whether it has been opened. */
export function showsPanel({ target, props }: Settings, isOpen = false): boolean {
  return target !== null && (isOpen || isInPage(props.layout));
}
