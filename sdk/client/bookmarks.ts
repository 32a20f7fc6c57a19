import { type Bookmark, isUsed } from "./conversation.js";
import { createSlot } from "./storage.js";

/** Which conversation a page starts on: the one that the app names, its tab's, or in a new tab the latest that any tab has used. */
export function createBookmarks(storageKey: string | null, askedFor: string | undefined) {
  const latest = createSlot<Bookmark>(storageKey, "session");
  const own = createSlot<Bookmark>(askedFor ? null : storageKey, "session", "sessionStorage");
  if (askedFor) own.set({ key: askedFor, sessionId: askedFor });
  return {
    /** With a tag, only that user's. Undefined for an empty conversation, which other tabs must not replace either. */
    find(userTag?: string): Bookmark | undefined {
      const found = [own.get(), latest.get()].find(
        (each) => each && (!userTag || (each.userTag ?? userTag) === userTag),
      );
      return found && isUsed(found) ? found : undefined;
    },
    keep(bookmark: Bookmark): void {
      own.set(bookmark);
      if (latest.get()?.key === bookmark.key) latest.set(bookmark);
    },
    /** The user has just chosen this conversation, or written in it. */
    use(bookmark: Bookmark): void {
      latest.set(isUsed(bookmark) ? bookmark : undefined);
      this.keep(bookmark);
    },
  };
}
