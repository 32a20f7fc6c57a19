import * as limits from "../contract/limits.js";
import type { Mention } from "../contract/mention.js";
import type { Conversation } from "./conversation.js";
import { mentionsIn } from "./mentions.js";
import type { ChatState } from "./state.js";
import { createSlot } from "./storage.js";
import type { User } from "./user.js";

interface SavedDrafts {
  userTag: string;
  /** By session id, or by one of the two names below. */
  texts: Record<string, string>;
  /** By the same names. */
  mentions?: Record<string, readonly Mention[]>;
}

export type Draft = Pick<ChatState, "draft" | "mentions">;

const blank: Draft = { draft: "", mentions: [] };
const sessionless = "new";
/** What was typed while nobody was confirmed. It joins the draft of the conversation that then shows. */
const unconfirmed = "unconfirmed";

/**
 * Whether the draft has something to send, and none of its files would be left behind.
 *
 * @example
 * if (canSendDraft(overlay.getStore().getState())) await overlay.sendDraft();
 */
export function canSendDraft({ draft, files }: Pick<ChatState, "draft" | "files">): boolean {
  return files.every(({ attachment, problem }) => attachment && !problem) && (draft.trim() !== "" || files.length > 0);
}

/** What is typed and not sent: one draft for each conversation, kept for the tab and shown only to its author. */
export function createDrafts(storageKey: string | null, user: User) {
  const slot = createSlot<SavedDrafts>(storageKey, "drafts", "sessionStorage");
  let shown: { conversation?: Conversation; name: string; value: Draft } = { name: unconfirmed, value: blank };
  /** The shown draft's mentions, and then those that were deleted from it, which an undo or a paste brings back. */
  let chosen: readonly Mention[] = [];

  function saved(): { userTag: string; drafts: Record<string, Draft> } {
    const found = slot.get();
    const texts = found && (!user.tag() || user.owns(found.userTag)) ? Object.entries(found.texts) : [];
    const drafts = texts.map(([name, draft]) => [name, { draft, mentions: found?.mentions?.[name] ?? [] }]);
    return { userTag: user.tag() ?? found?.userTag ?? user.likelyTag(), drafts: Object.fromEntries(drafts) };
  }

  function save(changes: Record<string, Draft>): void {
    const { userTag, drafts } = saved();
    const kept = Object.entries({ ...drafts, ...changes }).filter(([, { draft }]) => draft);
    const texts = Object.fromEntries(kept.map(([name, { draft }]) => [name, draft]));
    const mentions = Object.fromEntries(kept.map(([name, { mentions }]) => [name, mentions]));
    slot.set(kept.length > 0 ? { userTag, texts, mentions } : undefined);
  }

  function write(draft: string, known: readonly Mention[]): void {
    const [found, before] = [mentionsIn(draft, known), shown.value.mentions];
    const isSame = found.length === before.length && found.every((each, at) => each === before[at]);
    shown.value = { draft, mentions: isSame ? before : found };
    chosen = draft ? [...new Set([...found, ...known])].slice(0, 2 * limits.messageMentions) : [];
  }

  /** The draft of this conversation, which may have got its session, or its user, since the last look. */
  function of(conversation: Conversation): Draft {
    const name = user.tag() ? (conversation.bookmark.sessionId ?? sessionless) : unconfirmed;
    const before = shown;
    if (name === before.name && (conversation === before.conversation || name === unconfirmed)) return before.value;
    shown = { conversation, name, value: blank };
    chosen = [];
    if (name === unconfirmed) return blank;
    const { drafts } = saved();
    const moves = before.name === unconfirmed || conversation === before.conversation;
    const typed = moves && (before.value.draft ? before.value : drafts[before.name]);
    // The last page may have gone before the first message had its reply.
    const left = conversation.isNew && before.name === unconfirmed && name !== sessionless && drafts[sessionless];
    const parts = [drafts[name], left, typed].flatMap((part) => part || []);
    write(
      parts.map(({ draft }) => draft).join(""),
      parts.flatMap(({ mentions }) => mentions),
    );
    if (moves) save({ ...(left && { [sessionless]: blank }), [before.name]: blank, [name]: shown.value });
    return shown.value;
  }

  return {
    of,
    set(conversation: Conversation, text: string, mentions: readonly Mention[] = []): void {
      of(conversation);
      write(text, [...mentions, ...chosen]);
      save({ [shown.name]: shown.value });
    },
    /** Takes the draft off the screen, and leaves it stored. */
    hide(): void {
      shown = { name: unconfirmed, value: blank };
      chosen = [];
    },
    forget: (sessionId: string): void => save({ [sessionId]: blank }),
    clear(): void {
      this.hide();
      slot.set(undefined);
    },
  };
}
