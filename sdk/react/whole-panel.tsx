import type { ReactNode } from "react";
import { ChatComposer, type ChatComposerProps } from "./chat-composer.js";
import { ChatMessages, type ChatMessagesProps } from "./chat-messages.js";
import { ChatPanel, type ChatPanelProps } from "./chat-panel.js";

export interface ChatOverlayProps
  extends Omit<ChatMessagesProps, "readOnly">,
    ChatComposerProps,
    Omit<ChatPanelProps, "children"> {}

/** All of the chat but its bubble. */
export function WholePanel({ title, layout, placeholder, attachments, ...messages }: ChatOverlayProps): ReactNode {
  return (
    <ChatPanel title={title} layout={layout}>
      <ChatMessages {...messages} />
      <ChatComposer placeholder={placeholder} attachments={attachments} />
    </ChatPanel>
  );
}
