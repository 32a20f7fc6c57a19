import type { Bookmark } from "./conversation.js";
import { createSlot } from "./storage.js";

/** Which conversation a page starts on: the one that the app names, its tab's, or in a new tab the latest that any tab has used. */
export function createBookmarks(storageKey: string | null, askedFor: string | undefined) {
  const latest = createSlot<Bookmark>(storageKey, "session");
  // Null is an empty conversation, which other tabs must not replace either.
  const own = createSlot<{ bookmark: Bookmark | null }>(askedFor ? null : storageKey, "session", "sessionStorage");
  if (askedFor) own.set({ bookmark: { key: askedFor, sessionId: askedFor } });
  return {
    /** With a tag, only that user's. */
    find(userTag?: string): Bookmark | undefined {
      const fits = (bookmark: Bookmark | null | undefined): boolean =>
        !userTag || !bookmark?.userTag || bookmark.userTag === userTag;
      const kept = own.get();
      const bookmark = kept && fits(kept.bookmark) ? kept.bookmark : latest.get();
      return bookmark?.key && fits(bookmark) ? bookmark : undefined;
    },
    keep(bookmark: Bookmark): void {
      const used = bookmark.isBegun || bookmark.sessionId ? bookmark : undefined;
      own.set({ bookmark: used ?? null });
      if (used && latest.get()?.key === used.key) latest.set(used);
    },
    /** The user has just chosen this conversation, or written in it. */
    use(bookmark: Bookmark): void {
      latest.set(bookmark.isBegun || bookmark.sessionId ? bookmark : undefined);
      this.keep(bookmark);
    },
  };
}
