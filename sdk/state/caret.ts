import { onWindow } from "../client/platform.js";
import { focusedIn } from "../dom/tree.js";
import { memberOf } from "../timeline/edits.js";
import { textHunks } from "./hunks.js";

// A browser moves the caret to the end when a field's value is set, and ends an input method's composition. The field
// that shows a text is known by its value, so an app need not name it.

type Field = HTMLInputElement | HTMLTextAreaElement;

export function createCaretKeeper(onCompositionEnd: () => void) {
  let composing: EventTarget | undefined;
  const stops = [
    onWindow("compositionstart", (event) => {
      [composing] = event.composedPath();
    }),
    onWindow("compositionend", () => {
      composing = undefined;
      // The field's last `input` may follow this event.
      setTimeout(onCompositionEnd);
    }),
  ];

  return {
    /** Whether showing `after` would rewrite the field in which a word is being composed. */
    wouldInterrupt(before: unknown, after: unknown): boolean {
      const field = focusedField();
      return field !== undefined && field === composing && successorsOf(field.value, before, after).length > 0;
    },

    /** Calls `show`, which has the page draw `after` at once or in a microtask, and puts the caret back in its text. */
    around(before: unknown, after: unknown, show: () => void): void {
      const field = focusedField();
      const { value = "", selectionStart, selectionEnd, selectionDirection, scrollTop = 0 } = field ?? {};
      const successors = field ? successorsOf(value, before, after) : [];
      show();
      let isRestored = false;
      const restore = (): void => {
        if (isRestored || !field || !successors.includes(field.value)) return;
        isRestored = true;
        const [start, end] = movedPositions(value, field.value, [selectionStart ?? 0, selectionEnd ?? 0]);
        field.setSelectionRange(start ?? 0, end ?? 0, selectionDirection ?? undefined);
        field.scrollTop = scrollTop;
      };
      restore();
      queueMicrotask(restore);
    },

    dispose(): void {
      for (const stop of stops) stop();
    },
  };
}

function focusedField(): Field | undefined {
  const focused = globalThis.document && (focusedIn(document) as Field | undefined);
  return typeof focused?.selectionStart === "number" ? focused : undefined;
}

/** What this text has become, wherever it stood in `before` and has changed. */
function successorsOf(text: string, before: unknown, after: unknown): unknown[] {
  if (before === after) return [];
  if (typeof before !== "object" || !before) return before === text ? [after] : [];
  return Object.keys(before).flatMap((key) => successorsOf(text, memberOf(before, key), memberOf(after, key)));
}

/** What is added just at a position comes after it, so that the person's next letter joins their last. */
export function movedPositions(before: string, after: string, positions: number[]): number[] {
  const hunks = textHunks(before, after);
  return positions.map((position) =>
    hunks
      .filter(({ start }) => start < position)
      .reduce((moved, { start, end, added }) => moved + added.length - (Math.min(end, position) - start), position),
  );
}
