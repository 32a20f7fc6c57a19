import type { KeyboardEvent } from "react";

/** Whether an input method is using the key. Safari ends the composition first, and then only the code tells. */
export function isComposing({ nativeEvent }: KeyboardEvent): boolean {
  return nativeEvent.isComposing || nativeEvent.keyCode === 229;
}

/** Keeps a typed character from the page's shortcuts, which cannot see a field that is in a shadow root. */
export function keepTyping(event: KeyboardEvent): void {
  if (event.key?.length === 1 && !event.ctrlKey && !event.metaKey) event.stopPropagation();
}
