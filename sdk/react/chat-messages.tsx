import type { ReactNode } from "react";
import { Messages, type MessagesProps } from "./messages.js";
import { ReadOnlyContext, usePart } from "./parts.js";
import { useChatState } from "./provider.js";

export interface ChatMessagesProps extends Omit<MessagesProps, "children"> {
  /** First messages to choose from, shown while the conversation is empty. */
  suggestions?: readonly string[];
}

/** The conversation, scrolled to its end unless the reader has gone back. */
export function ChatMessages({ suggestions, ...rest }: ChatMessagesProps): ReactNode {
  const Suggestions = usePart("Suggestions");
  const JumpToEnd = usePart("JumpToEnd");
  const isEmpty = useChatState(({ sessionId, items, outbox }) => !sessionId && items.length + outbox.length === 0);
  return (
    <ReadOnlyContext.Provider value={rest.readOnly ?? false}>
      <Messages {...rest}>
        {isEmpty ? Suggestions && suggestions && <Suggestions suggestions={suggestions} /> : JumpToEnd && <JumpToEnd />}
      </Messages>
    </ReadOnlyContext.Provider>
  );
}
