import { failureOf } from "./cause.js";
import type { Conversation } from "./conversation.js";
import type { OutgoingMessage } from "./state.js";
import type { Slot } from "./storage.js";

/** What a page left unconfirmed, and the session that it was for, if that was known yet. */
export interface SavedOutbox {
  sessionId?: string;
  messages: readonly OutgoingMessage[];
}

/** Where the server has stored a message. */
interface Receipt {
  sessionId: string;
  cursor: number;
}

export interface Outbox {
  /** Shows the message until it is in the timeline, or with its error if `deliver` fails. */
  post(message: OutgoingMessage, deliver: () => Promise<Receipt>): Promise<void>;
  /** Removes one message, or all. */
  remove(requestId?: string): void;
  /** The messages that the conversation does not show yet. */
  pending(): readonly OutgoingMessage[];
  /** Reads what the last page in this tab left. */
  restore(): void;
  /** Takes these messages out. Those that have failed come back when the current session is next loaded. */
  setAside(earlier: readonly OutgoingMessage[]): void;
}

const reloaded = { error: "the page was reloaded", cause: { kind: "reloaded" } } as const;

export function createOutbox(saved: Slot<SavedOutbox>, current: () => Conversation, onChange: () => void): Outbox {
  let messages: readonly OutgoingMessage[] = [];
  let aside: SavedOutbox[] = [];
  const receipts = new WeakMap<OutgoingMessage, Receipt>();

  function replace(next: readonly OutgoingMessage[]): void {
    messages = next;
    saved.set(next.length > 0 ? { sessionId: current().sessionId(), messages } : undefined);
    onChange();
  }

  return {
    async post(message, deliver) {
      replace([...messages.filter((each) => each.requestId !== message.requestId), message]);
      try {
        receipts.set(message, await deliver());
        onChange();
      } catch (error) {
        replace(messages.map((each) => (each === message ? { ...each, ...failureOf(error) } : each)));
        throw error;
      }
    },
    remove: (requestId) => replace(messages.filter((each) => requestId && each.requestId !== requestId)),
    pending() {
      const conversation = current();
      const hasArrived = (message: OutgoingMessage): boolean =>
        conversation.timeline().items.some((item) => item.requestId === message.requestId);
      // Only once that very session has loaded is it known that the same user is back.
      for (const left of conversation.cursor() > 0 ? aside : []) {
        if (left.sessionId !== conversation.sessionId() && !left.messages.some(hasArrived)) continue;
        aside = aside.filter((other) => other !== left);
        replace([
          ...left.messages.map((message) => (message.error ? message : { ...message, ...reloaded })),
          ...messages,
        ]);
      }
      // A snapshot's page can start after the message, and its session can be deleted before it shows.
      const isPast = (receipt?: Receipt): boolean =>
        receipt !== undefined &&
        (receipt.sessionId !== conversation.sessionId() || receipt.cursor <= conversation.cursor());
      // The item can arrive before the acknowledgement.
      const isShown = (message: OutgoingMessage): boolean => isPast(receipts.get(message)) || hasArrived(message);
      if (messages.some(isShown)) replace(messages.filter((message) => !isShown(message)));
      return messages;
    },
    restore() {
      const left = saved.get();
      if (left) aside.push(left);
    },
    // The embed ends here.
    setAside(earlier) {
      const taken = messages.filter((message) => earlier.some((each) => each.requestId === message.requestId));
      aside.push({ sessionId: current().sessionId(), messages: taken.filter((message) => message.error) });
      replace(messages.filter((message) => !taken.includes(message)));
    },
  };
}
