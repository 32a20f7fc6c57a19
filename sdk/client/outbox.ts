import { messageOf } from "./api.js";
import type { Conversation } from "./conversation.js";
import type { OutgoingMessage } from "./state.js";

export interface Outbox {
  /** Shows the message until it is in the timeline, or with its error if `deliver` fails. */
  post(message: OutgoingMessage, deliver: () => Promise<{ cursor: number }>): Promise<void>;
  remove(requestId: string): void;
  /** The messages that the conversation does not show yet. */
  pending(conversation: Conversation): readonly OutgoingMessage[];
}

export function createOutbox(onChange: () => void): Outbox {
  let messages: readonly OutgoingMessage[] = [];
  const storedAt = new WeakMap<OutgoingMessage, number>();

  function remove(requestId: string): void {
    messages = messages.filter((each) => each.requestId !== requestId);
    onChange();
  }

  return {
    remove,
    async post(message, deliver) {
      remove(message.requestId);
      messages = [...messages, message];
      try {
        storedAt.set(message, (await deliver()).cursor);
      } catch (error) {
        messages = messages.map((each) => (each === message ? { ...each, error: messageOf(error) } : each));
        throw error;
      } finally {
        onChange();
      }
    },
    pending(conversation) {
      // The item can arrive before the acknowledgement, and a snapshot's page can start after it.
      const isShown = (message: OutgoingMessage): boolean =>
        conversation.cursor() >= (storedAt.get(message) ?? Infinity) ||
        conversation.timeline().items.some((item) => item.requestId === message.requestId);
      if (messages.some(isShown)) messages = messages.filter((message) => !isShown(message));
      return messages;
    },
  };
}
