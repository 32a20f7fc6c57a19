import type { ReactNode } from "react";
import { ChatBubble } from "./chat-bubble.js";
import { ChatComposer, type ChatComposerProps } from "./chat-composer.js";
import { ChatMessages, type ChatMessagesProps } from "./chat-messages.js";
import { ChatPanel, type ChatPanelProps } from "./chat-panel.js";

export interface ChatOverlayProps
  extends Omit<ChatMessagesProps, "readOnly">,
    ChatComposerProps,
    Omit<ChatPanelProps, "children"> {}

/** The whole chat. For another arrangement, put the same parts together yourself. */
export function ChatOverlay({ title, layout, placeholder, attachments, ...messages }: ChatOverlayProps): ReactNode {
  return (
    <>
      {layout !== "inline" && <ChatBubble title={title} />}
      <ChatPanel title={title} layout={layout}>
        <ChatMessages {...messages} />
        <ChatComposer placeholder={placeholder} attachments={attachments} />
      </ChatPanel>
    </>
  );
}
