import type { ReactNode } from "react";
import { ChatComposer, type ChatComposerProps } from "./chat-composer.js";
import { ChatMessages, type ChatMessagesProps } from "./chat-messages.js";
import { ChatPanel, type ChatPanelProps } from "./chat-panel.js";
import { HandoffLine, type HandoffLineProps } from "./handoff-line.js";

export interface ChatOverlayProps
  extends Omit<ChatMessagesProps, "readOnly">,
    ChatComposerProps,
    HandoffLineProps,
    Omit<ChatPanelProps, "children"> {}

/** All of the chat but its bubble. */
export function WholePanel({
  title,
  layout,
  makeRoom,
  placeholder,
  attachments,
  menus,
  startButtons,
  endButtons,
  handoff,
  ...messages
}: ChatOverlayProps): ReactNode {
  return (
    <ChatPanel title={title} layout={layout} makeRoom={makeRoom}>
      <ChatMessages {...messages} />
      <HandoffLine handoff={handoff} />
      <ChatComposer {...{ placeholder, attachments, menus, startButtons, endButtons }} />
    </ChatPanel>
  );
}
