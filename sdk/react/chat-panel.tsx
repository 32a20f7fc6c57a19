import { type KeyboardEvent, type ReactNode, type RefObject, useRef, useState } from "react";
import { Button } from "./button.js";
import { isComposing } from "./keys.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { adoptStyles } from "./styles.js";

export interface ChatPanelProps {
  title?: string;
  children?: ReactNode;
}

/** The floating window. Once it has been open it stays mounted, so that closing it loses no draft. */
export function ChatPanel({ title, children }: ChatPanelProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const heading = title ?? strings.title;
  const isOpen = useChatState((state) => state.isOpen);
  const [wasOpened, setOpened] = useState(false);
  if (isOpen && !wasOpened) setOpened(true);
  const header = useRef<HTMLDivElement>(null);
  useFocusWhileOpen(header, isOpen);

  function reset(): void {
    overlay.reset();
    focusField(header.current?.parentElement);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Escape" || event.defaultPrevented || isComposing(event)) return;
    event.stopPropagation();
    overlay.close();
  }

  return (
    wasOpened && (
      <div
        ref={adoptStyles}
        className="sc-root sc-panel"
        role="dialog"
        aria-label={heading}
        lang={strings.locale}
        tabIndex={-1}
        hidden={!isOpen}
        onKeyDown={onKeyDown}
      >
        <div ref={header} className="sc-header">
          <h2 className="sc-title">{heading}</h2>
          <Button icon="plus" label={strings.reset} onClick={reset} />
          <Button icon="close" label={strings.close} onClick={overlay.close} />
        </div>
        {children}
      </div>
    )
  );
}

/** Moves the focus into the panel when a person opens it, and back to where it was when it closes. */
function useFocusWhileOpen(header: RefObject<HTMLElement | null>, isOpen: boolean): void {
  const opener = useRef<Element | null>(null);
  useBrowserLayoutEffect(() => {
    const panel = header.current?.parentElement;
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
  }, [header, isOpen]);
}

function focusField(panel: HTMLElement | null | undefined): void {
  (panel?.querySelector<HTMLElement>(".sc-input") ?? panel)?.focus();
}
