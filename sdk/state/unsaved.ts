import { isSameConversation } from "../client/commands.js";
import { type Bookmark, isUsed } from "../client/conversation.js";
import { statesSlot } from "../client/storage.js";
import type { User } from "../client/user.js";
import { isUnsaved, type Replica } from "./replica.js";

/** Whose replica it is: a conversation's, the user's, or that of a page where nobody was confirmed. */
type Place = Pick<Bookmark, "key" | "sessionId">;

interface Kept {
  name: string;
  userTag: string;
  place: Place;
  replica: Replica;
}

const unconfirmed = "unconfirmed ";

/** With no bookmark, the user's. A conversation with no message has another key after a reload. */
export function placeOf(bookmark: Bookmark | undefined): Place {
  if (!bookmark) return { key: "memory" };
  return isUsed(bookmark) ? { key: bookmark.key, sessionId: bookmark.sessionId } : { key: "new" };
}

/** Keeps for the tab what is typed into one state and not saved, and gives it back only to its author. */
export function createUnsaved(storageKey: string | null, name: string, user: User) {
  const slot = statesSlot<Kept[]>(storageKey);

  /** Takes out this state's that match, and any other user's. */
  function take(matches: (place: Place) => boolean, added: Kept[] = []): Replica[] {
    const all = (slot.get() ?? []).filter(({ userTag }) => !user.tag() || user.owns(userTag));
    const taken = all.filter((each) => each.name === name && matches(each.place));
    const left = [...all.filter((each) => !taken.includes(each)), ...added];
    slot.set(left.length > 0 ? left : undefined);
    return taken.map(({ replica }) => replica);
  }

  return {
    keep(place: Place, replica: Replica, formerPlace = place): void {
      const kept = isUnsaved(replica) ? [{ name, userTag: user.likelyTag(), place, replica }] : [];
      take((other) => isSameConversation(other, formerPlace), kept);
    },
    take: (place: Place): Replica | undefined => take((other) => isSameConversation(other, place))[0],
    unconfirmedPlace: (id: string): Place => ({ key: unconfirmed + id }),
    takeUnconfirmed: (): Replica[] => take(({ key }) => key.startsWith(unconfirmed)),
  };
}
