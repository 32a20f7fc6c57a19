import type { Conversation } from "./conversation.js";
import type { ChatState } from "./state.js";
import { createSlot } from "./storage.js";
import type { User } from "./user.js";

interface SavedDrafts {
  userTag: string;
  /** By session id, or by one of the two names below. */
  texts: Record<string, string>;
}

const sessionless = "new";
/** What was typed while nobody was confirmed. It joins the draft of the conversation that then shows. */
const unconfirmed = "unconfirmed";

/** Whether the draft has something to send, and none of its files would be left behind. */
export function canSendDraft({ draft, files }: Pick<ChatState, "draft" | "files">): boolean {
  return files.every(({ attachment, problem }) => attachment && !problem) && (draft.trim() !== "" || files.length > 0);
}

/** What is typed and not sent: one text for each conversation, kept for the tab and shown only to its author. */
export function createDrafts(storageKey: string | null, user: User) {
  const slot = createSlot<SavedDrafts>(storageKey, "drafts", "sessionStorage");
  let shown: { conversation?: Conversation; name: string; text: string } = { name: unconfirmed, text: "" };

  function saved(): SavedDrafts {
    const found = slot.get();
    const isUsable = found && (!user.tag() || user.owns(found.userTag));
    return { userTag: user.tag() ?? found?.userTag ?? user.likelyTag(), texts: isUsable ? found.texts : {} };
  }

  function save(changes: Record<string, string>): void {
    const { userTag, texts } = saved();
    const kept = Object.entries({ ...texts, ...changes }).filter(([, text]) => text);
    slot.set(kept.length > 0 ? { userTag, texts: Object.fromEntries(kept) } : undefined);
  }

  /** The draft of this conversation, which may have got its session, or its user, since the last look. */
  function textOf(conversation: Conversation): string {
    const name = user.tag() ? (conversation.bookmark.sessionId ?? sessionless) : unconfirmed;
    const before = shown;
    if (name === before.name && (conversation === before.conversation || name === unconfirmed)) return before.text;
    shown = { conversation, name, text: "" };
    if (name === unconfirmed) return "";
    const { texts } = saved();
    const moves = before.name === unconfirmed || conversation === before.conversation;
    const typed = moves ? before.text || (texts[before.name] ?? "") : "";
    // The last page may have gone before the first message had its reply.
    const left = conversation.isNew && before.name === unconfirmed && name !== sessionless && texts[sessionless];
    shown.text = (texts[name] ?? "") + (left || "") + typed;
    if (moves) save({ ...(left && { [sessionless]: "" }), [before.name]: "", [name]: shown.text });
    return shown.text;
  }

  return {
    textOf,
    set(conversation: Conversation, text: string): void {
      textOf(conversation);
      shown.text = text;
      save({ [shown.name]: text });
    },
    /** Takes the text off the screen, and leaves it stored. */
    hide(): void {
      shown = { name: unconfirmed, text: "" };
    },
    forget: (sessionId: string): void => save({ [sessionId]: "" }),
    clear(): void {
      this.hide();
      slot.set(undefined);
    },
  };
}
