import type { ReactNode } from "react";
import { ChatBubble } from "./chat-bubble.js";
import { ChatComposer, type ChatComposerProps } from "./chat-composer.js";
import { ChatMessages, type ChatMessagesProps } from "./chat-messages.js";
import { ChatPanel } from "./chat-panel.js";

export interface ChatOverlayProps extends ChatMessagesProps, ChatComposerProps {
  /** The panel's heading. Defaults to "Assistant". */
  title?: string;
}

/** The whole chat. For another layout, put the same parts together yourself. */
export function ChatOverlay({ title, greeting, imageOrigins, placeholder }: ChatOverlayProps): ReactNode {
  return (
    <>
      <ChatBubble title={title} />
      <ChatPanel title={title}>
        <ChatMessages greeting={greeting} imageOrigins={imageOrigins} />
        <ChatComposer placeholder={placeholder} />
      </ChatPanel>
    </>
  );
}
