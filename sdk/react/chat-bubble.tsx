import type { ReactNode } from "react";
import { Floating } from "./floating.js";
import { Icon } from "./icon.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { fill } from "./strings.js";
import { adoptBubbleCss } from "./trouble.js";

export interface ChatBubbleProps {
  /** Names the button for screen readers. */
  title?: string;
}

/** The round button in the corner that opens and closes the panel. */
export function ChatBubble({ title }: ChatBubbleProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const isOpen = useChatState((state) => state.isOpen);
  return (
    <Floating>
      <button
        ref={adoptBubbleCss}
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
    </Floating>
  );
}
