import { type KeyboardEvent, type ReactNode, type RefObject, useRef, useState } from "react";
import { isComposing } from "./keys.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { adoptStyles } from "./styles.js";

export interface PopupProps {
  /** The heading. Defaults to "Assistant". */
  title?: string;
  "data-layout"?: string;
  children?: ReactNode;
}

/** The floating window. Once it has been open it stays mounted, so that closing it loses no draft. */
export function Popup({ title, ...rest }: PopupProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const isOpen = useChatState((state) => state.isOpen);
  const [wasOpened, setOpened] = useState(false);
  if (isOpen && !wasOpened) setOpened(true);
  const frame = useRef<HTMLDivElement>(null);
  useBrowserLayoutEffect(() => {
    adoptStyles(frame.current);
    if (frame.current && isOpen) return keepAboveKeyboard(frame.current);
  }, [isOpen]);
  useFocusWhileOpen(frame, isOpen);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Escape" || event.defaultPrevented || isComposing(event)) return;
    event.stopPropagation();
    overlay.close();
  }

  return (
    wasOpened && (
      <div
        ref={frame}
        className="sc-root sc-panel"
        role="dialog"
        aria-label={title ?? strings.title}
        lang={strings.locale}
        tabIndex={-1}
        hidden={!isOpen}
        onKeyDown={onKeyDown}
        {...rest}
      />
    )
  );
}

/** A phone's keyboard covers the page without making it smaller. The panel takes the part that is left. */
function keepAboveKeyboard({ style }: HTMLElement): (() => void) | undefined {
  const view = window.visualViewport;
  if (!view) return;
  const place = (): void => {
    // Someone who has zoomed in wants to move around the panel.
    style.cssText = view.scale > 1 ? "" : `--_top:${view.offsetTop}px;--_height:${view.height}px`;
  };
  const listening = new AbortController();
  for (const type of ["resize", "scroll"]) view.addEventListener(type, place, listening);
  place();
  return () => listening.abort();
}

/** Moves the focus into the panel when a person opens it, and back to where it was when it closes. */
function useFocusWhileOpen(frame: RefObject<HTMLElement | null>, isOpen: boolean): void {
  const opener = useRef<Element | null>(null);
  useBrowserLayoutEffect(() => {
    const panel = frame.current;
    if (!panel) return;
    // A shadow root knows only of the focus inside it.
    const activeElement =
      (panel.getRootNode() as Document | ShadowRoot).activeElement ?? panel.ownerDocument.activeElement;
    const focused = activeElement === panel.ownerDocument.body ? null : activeElement;
    if (isOpen) {
      opener.current = focused;
      // A panel that comes back with the page, or that a timer opens, must not take the keyboard.
      if (navigator.userActivation?.isActive !== false) focusField(panel);
    } else if (!focused || panel.matches(":focus-within")) {
      ((opener.current ?? panel.parentNode?.querySelector(".sc-bubble")) as HTMLElement | null)?.focus();
    }
  }, [frame, isOpen]);
}

export function focusField(panel: Element | null): void {
  ((panel?.querySelector(".sc-input") ?? panel) as HTMLElement | null)?.focus();
}
