import type { Chat } from "./chat.js";
import { wireRatings } from "./details.js";
import type { Feedback, MessageItem } from "./state.js";

/** The commands that go back over what is already in the conversation. */
export interface RevisionCommands {
  /** Sends this text, with the same files, in place of a message of the user's and of all that came after it. */
  edit(itemId: number, text: string): Promise<void>;
  /** Takes a message or an action out of the queue. */
  removeQueued(itemId: number): Promise<void>;
  /** With no `feedback`, takes back what was given. */
  setFeedback(itemId: number, feedback?: Feedback): Promise<void>;
}

export function revisionCommands({ store, perform }: Chat): RevisionCommands {
  return {
    edit(replacesItemId, text) {
      const item = store.getState().items.find(({ id }) => id === replacesItemId) as MessageItem | undefined;
      const attachmentIds = item?.attachments?.map(({ id }) => id);
      return perform("sendMessage", { text, attachmentIds, replacesItemId });
    },
    removeQueued: (itemId) => perform("removeQueued", { itemId }),
    setFeedback(itemId, given) {
      const feedback = given && { ...given, rating: wireRatings[given.rating] };
      return perform("setFeedback", { itemId, feedback });
    },
  };
}
