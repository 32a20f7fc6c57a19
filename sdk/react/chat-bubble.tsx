import { type ReactNode, useEffect, useState } from "react";
import { Icon } from "./icon.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { fill } from "./strings.js";
import { adoptStyles } from "./styles.js";

export interface ChatBubbleProps {
  /** Names the button for screen readers. */
  title?: string;
}

/** The round button in the corner that opens and closes the panel. */
export function ChatBubble({ title }: ChatBubbleProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const isOpen = useChatState((state) => state.isOpen);
  // In a server's HTML it would have no styles and do nothing.
  const [isMounted, setMounted] = useState(false);
  useEffect(() => setMounted(true), []);
  return (
    isMounted && (
      <button
        ref={adoptStyles}
        type="button"
        className="sc-root sc-bubble"
        aria-label={fill(strings.open, title ?? strings.title)}
        lang={strings.locale}
        aria-haspopup="dialog"
        aria-expanded={isOpen}
        onClick={overlay.toggle}
      >
        <Icon name={isOpen ? "chevron" : "chat"} />
      </button>
    )
  );
}
