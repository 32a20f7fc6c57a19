import { hashOf } from "../client/hash.js";
import { createSlot } from "../client/storage.js";
import { announceSignOut } from "../client/user.js";
import type { SignedInUser } from "./api.js";
import type { Settings } from "./settings.js";

export type Identity = ReturnType<typeof createIdentity>;

const nobody = "";

/** Who chats in this browser, as all its tabs and cached pages must agree: a signed-in user, or else the visitor. */
export function createIdentity({ basePrefix, agent, apiKey }: Settings, user?: SignedInUser) {
  const site = `sidecall:${basePrefix}`;
  const visitorSecret = createSlot<string>(site, "secret");
  /** Whom any page identified last. A page that holds another's token may never have chatted, and so know no better. */
  const identified = createSlot<string>(site, "identified");

  /** All users share one key. What it names is shown only once the server has said that it is this user's. */
  const storageKey = (): string => `${site}:${agent ?? ""}:${user ? "user" : "visitor"}`;

  /** A site may clear its storage for other reasons than a sign-out, and then its user is still here. */
  function renew(): void {
    if (user && identified.get() === undefined) identified.set(hashOf(user.id));
  }

  /** Removes what clients have stored for the current user or visitor, but for the names in `kept`. */
  function forget(...kept: string[]): void {
    const prefix = `${storageKey()}:`;
    for (const [storage, key] of storedUnder(prefix)) {
      if (!kept.includes(key.slice(prefix.length))) storage.removeItem(key);
    }
  }

  /** Tells all other pages. Nothing is stored if nobody has ever signed in. */
  function announce(): void {
    const hash = user ? hashOf(user.id) : nobody;
    const isNews = (identified.get() ?? nobody) !== hash;
    if (isNews) identified.set(hash);
    // The next visitor must not find the last one's conversations in the list.
    if (isNews || user) visitorSecret.set(undefined);
    // On a site that signs in by cookie, this only makes the others ask the server.
    if (!isNews && (user || apiKey)) return;
    // Each of the site's agents has keys of its own.
    for (const [, key] of storedUnder(`${site}:`)) {
      if (key.endsWith(":user")) announceSignOut(key.slice(0, -":user".length));
    }
  }

  return {
    visitorSecret,
    storageKey,
    renew,
    forget,
    user: (): SignedInUser | undefined => user,
    isSignedIn: ({ id }: SignedInUser): boolean => identified.get() === hashOf(id),
    /** Whether the chat has ever been opened or written in, under the current storage key. */
    isUsed: (): boolean => storedUnder(`${storageKey()}:`).length > 0,

    /** Says whether this page now has someone else, and if so calls `onLeaving` first. */
    identify(next: SignedInUser | undefined, onLeaving?: () => void): boolean {
      if (user && next?.id === user.id) {
        // A single-page app says it again on each route, perhaps after a sign-out elsewhere, which must stand.
        user.getToken = next.getToken;
        renew();
        return false;
      }
      const isChange = next !== user;
      if (isChange) onLeaving?.();
      // Otherwise whoever is here after this user signs out would see what they said before signing in.
      if (next && !user) forget();
      user = next;
      announce();
      return isChange;
    },
  };
}

function storedUnder(prefix: string): [Storage, string][] {
  try {
    return [localStorage, sessionStorage].flatMap((storage) =>
      Object.keys(storage).flatMap((key): [Storage, string][] => (key.startsWith(prefix) ? [[storage, key]] : [])),
    );
  } catch {
    return [];
  }
}
