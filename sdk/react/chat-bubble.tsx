import { type ReactNode, useEffect } from "react";
import { keepPress } from "../dom/keys.js";
import { Floating } from "./floating.js";
import { Icon } from "./icon.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { fill } from "./strings.js";
import { adoptBubbleCss } from "./trouble.js";

export interface ChatBubbleProps {
  /** Names the button for screen readers. */
  title?: string;
  /** Whether the panel that it has opened is still being downloaded. */
  isLoading?: boolean;
}

/** The round button in the corner that opens and closes the panel. */
export function ChatBubble({ title, isLoading }: ChatBubbleProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const isOpen = useChatState((state) => state.isOpen);
  const unread = useChatState((state) => state.unread.length);
  useEffect(() => overlay.watchThreads(), [overlay]);
  const label = fill(strings.open, title ?? strings.title);
  return (
    <Floating>
      <button
        ref={adoptBubbleCss}
        type="button"
        className="sc-root sc-bubble"
        aria-label={unread ? `${label}. ${fill(strings.unreadCount, String(unread))}` : label}
        data-unread={unread || undefined}
        lang={strings.locale}
        dir={strings.dir}
        aria-haspopup="dialog"
        aria-expanded={isOpen}
        aria-busy={isLoading}
        onClick={overlay.toggle}
        onKeyDown={keepPress}
      >
        <Icon name={isOpen ? "chevron" : "chat"} />
      </button>
    </Floating>
  );
}
