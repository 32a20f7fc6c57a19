import { focusedIn, isWithin } from "./tree.js";

/** A modal moves the focus as it opens and as it closes, at the latest when its animation ends. */
const animationMs = 1_000;

/**
 * Keeps the caret in the chat's field while a modal comes or goes, so that what a person is typing does not go into
 * the site's form. Gives the function to call when one does.
 */
export function keepCaret(layer: Element, settle: () => void, signal: AbortSignal): () => void {
  const document = layer.ownerDocument;
  let field: HTMLElement | undefined;
  let keptUntil = 0;
  let isReturning = false;

  function giveBack(): void {
    isReturning = true;
    field?.focus({ preventScroll: true });
    isReturning = false;
  }

  function note(event: Event): void {
    const focused = focusedIn(document);
    const isLeaving =
      event.type === "pointerdown" || (event.type === "keydown" && (event as KeyboardEvent).key === "Tab");
    if (isLeaving || isWithin(focused, layer)) {
      field = !isLeaving && focused?.matches("textarea, input") ? focused : undefined;
    } else if (event.type === "focusin" && field && !isReturning) {
      // The modal that takes the focus may be so new that nobody has seen it yet.
      queueMicrotask(() => {
        settle();
        if (performance.now() < keptUntil) giveBack();
        else field = undefined;
      });
    }
  }

  // A move of the focus within a shadow root cannot be heard out here, but what a person does can.
  for (const type of ["focusin", "keydown", "keyup", "pointerdown", "pointerup", "click", "input"]) {
    document.defaultView?.addEventListener(type, note, { capture: true, signal });
  }
  return () => {
    keptUntil = performance.now() + animationMs;
    giveBack();
  };
}
