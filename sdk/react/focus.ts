import { type RefObject, useRef } from "react";
import { focusedIn, isWithin } from "../dom/tree.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";

/** A ref for the button that opens an editor. It gets the focus back when the editor closes, unless that has moved on. */
export function useFocusAfter(isOpen: boolean): RefObject<HTMLButtonElement | null> {
  const button = useRef<HTMLButtonElement>(null);
  const wasOpen = useRef(false);
  useBrowserLayoutEffect(() => {
    if (wasOpen.current && !isOpen && !focusedIn(document)) button.current?.focus();
    wasOpen.current = isOpen;
  }, [isOpen]);
  return button;
}

/** For a control that is about to go, and would drop the focus out of the chat. On a phone, no keyboard opens. */
export function handFocusOn(control: Element | null): void {
  const panel = control?.closest(".sc-panel");
  if (panel && matchMedia("(pointer: fine)").matches) focusField(panel);
  else control?.closest<HTMLElement>(".sc-messages")?.focus({ preventScroll: true });
}

export function focusField(panel: Element | null): void {
  ((panel?.querySelector(".sc-input") ?? panel) as HTMLElement | null)?.focus();
}

/** Not by `:focus-within`, which Chrome can lose when the chat moves into a modal. */
export function hasFocus(element: Element | null): boolean {
  return element !== null && isWithin(focusedIn(element.ownerDocument), element);
}
