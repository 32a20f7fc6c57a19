import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "./button.js";
import { Header } from "./header.js";
import { isComposing } from "./keys.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { usePart } from "./parts.js";
import { focusField, Popup, type PopupProps } from "./popup.js";
import { useChatState, useStrings } from "./provider.js";
import { adoptStyles } from "./styles.js";

export interface ChatPanelProps extends Pick<PopupProps, "title" | "children"> {
  /** A popup floats in a corner, and a sidebar along one side. Inline, it fills its parent and is always open. */
  layout?: "popup" | "sidebar" | "inline";
}

/** The window: a header, the list of conversations, and its children. */
export function ChatPanel({ title, layout = "popup", children }: ChatPanelProps): ReactNode {
  const strings = useStrings();
  // In a server's HTML it would have no styles and do nothing.
  const [isMounted, setMounted] = useState(false);
  useEffect(() => setMounted(true), []);
  const inside = (
    <Inside title={title} layout={layout}>
      {children}
    </Inside>
  );
  if (layout !== "inline") {
    return (
      <Popup title={title} data-layout={layout}>
        {inside}
      </Popup>
    );
  }
  return (
    isMounted && (
      <section
        ref={adoptStyles}
        className="sc-root sc-panel"
        data-layout={layout}
        aria-label={title ?? strings.title}
        lang={strings.locale}
      >
        {inside}
      </section>
    )
  );
}

function Inside({ title, layout, children }: ChatPanelProps): ReactNode {
  const strings = useStrings();
  const ThreadList = usePart("ThreadList");
  const Top = usePart("Header") ?? Header;
  const [isListing, setListing] = useState(false);
  const body = useRef<HTMLDivElement>(null);
  const wasListing = useRef(false);
  const close = (): void => setListing(false);

  // A new conversation closes the list. Deleting the current one, from inside the list, does not.
  const conversationKey = useChatState((state) => state.conversationKey);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the change is all that matters
  useEffect(() => {
    if (!body.current?.matches(":focus-within")) setListing(false);
  }, [conversationKey]);

  useBrowserLayoutEffect(() => {
    if (isListing) body.current?.focus();
    else if (wasListing.current) focusField(body.current);
    wasListing.current = isListing;
  }, [isListing]);

  function onKeyDown(event: KeyboardEvent): void {
    if (!isListing || event.key !== "Escape" || event.defaultPrevented || isComposing(event)) return;
    event.preventDefault();
    close();
  }

  return (
    <>
      <Top title={title} closable={layout !== "inline"}>
        {ThreadList && (
          <Button
            icon="history"
            label={strings.threads}
            aria-expanded={isListing}
            onClick={() => setListing(!isListing)}
          />
        )}
      </Top>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the controls inside it */}
      <div ref={body} className="sc-body" tabIndex={-1} onKeyDown={onKeyDown}>
        {/* It keeps its place under the list, and so its draft and its scroll position. */}
        <div className="sc-chat" data-covered={isListing || undefined}>
          {children}
        </div>
        {ThreadList && isListing && (
          <div className="sc-cover">
            <ThreadList onClose={close} />
          </div>
        )}
      </div>
    </>
  );
}
