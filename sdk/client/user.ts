import { type Api, type HeadersSource, pauseMs } from "./api.js";
import { ChatError, hasReason, needsCredentials } from "./errors.js";
import { isInPage, randomId, sleep } from "./platform.js";
import { createSlot, type Slot } from "./storage.js";

export interface UserOptions {
  api: Api;
  storageKey: string | null;
  headers: HeadersSource | undefined;
  /** Whether the link may add credentials that the client cannot see. */
  addsHeaders: boolean;
  /** The server has confirmed this user, perhaps again. Undefined if nobody is confirmed any longer. */
  onAnswer(tag: string | undefined, error?: unknown): void;
}

export type User = ReturnType<typeof createUser>;

/** What a tab's pages tell each other. */
interface TabUser {
  /** The last user who was confirmed in this tab, since any `reset()`. */
  tag?: string;
  /** The user whose going the other tabs must hear of, if the tab finds itself signed out. */
  watched?: string;
  /** A name for whoever wrote here before anyone was confirmed. */
  guest?: string;
}

const nobody = "";

/** The tag of the user whom any tab saw last. It is how tabs and cached pages tell each other of a change. */
function latestUser(storageKey: string | null): Slot<string> {
  return createSlot(storageKey, "user");
}

/** Tells other tabs and cached pages that their user has gone, even if their scripts still hold a token. */
export function announceSignOut(storageKey: string | null): void {
  const latest = latestUser(storageKey);
  if (latest.get()) latest.set(nobody);
}

/** Who is at this page, as far as the server and the other tabs have said. */
export function createUser({ api, storageKey, headers, addsHeaders, onAnswer }: UserOptions) {
  const latest = latestUser(storageKey);
  const tab = createSlot<TabUser>(storageKey, "user", "sessionStorage");
  let confirmed: string | undefined;
  /** Whom this page's credentials stood for when the server last said. Until it has, whom the other tabs saw last. */
  let pageUser: string | undefined;
  /** Answers may come out of order, and only the latest question's counts. */
  let [asked, answered] = [0, 0];
  let retries: AbortController | undefined;

  function hasGone(): boolean {
    return pageUser !== undefined && (latest.get() ?? pageUser) !== pageUser;
  }

  /** A cookie changes for all pages at once, but a script may go on giving the token of a user who has gone. */
  function isOutdated(): boolean {
    return Boolean(headers || addsHeaders) && hasGone();
  }

  /** A second try is the same user's only if it has the same credentials, and a page cannot hold its cookies still. */
  async function ask(refreshUntil?: number): Promise<string> {
    let first: Awaited<ReturnType<HeadersSource>> | undefined;
    const sameHeaders: HeadersSource = async (context) => {
      if (context.refresh || !first) first = await headers?.(context);
      return first ?? {};
    };
    const options = isInPage() || addsHeaders ? { tries: 1 } : { headers: headers && sameHeaders };
    return (await api.retrying("getUser", {}, { ...options, refreshUntil })).userTag;
  }

  function answer(tag: string | undefined, error?: unknown): void {
    confirmed = tag;
    onAnswer(tag, error);
  }

  /** A new tab that is not signed in says nothing of the others. */
  function noteSignOut(): void {
    const known = tab.get();
    const gone = known?.watched;
    if (gone && [pageUser, latest.get()].every((tag) => (tag ?? gone) === gone)) latest.set(nobody);
    pageUser = undefined;
    if (known) tab.set({ ...known, watched: undefined });
  }

  function notePageUser(tag: string): void {
    pageUser = tag;
    latest.set(tag);
    tab.set({ ...tab.get(), watched: tag });
  }

  /** Gives the tag of the user whom the credentials stand for at this moment. */
  async function check(refreshUntil?: number): Promise<string> {
    const question = ++asked;
    if (question === 1) pageUser = latest.get() || undefined;
    const gone = isOutdated() ? pageUser : undefined;
    const isStale = (tag: string): boolean => tag === gone || (tag === pageUser && isOutdated());
    const [tag, error] = await ask(refreshUntil).then(
      (tag) => [tag, isStale(tag) ? signedOutElsewhere() : undefined] as const,
      (error: unknown) => [undefined, error] as const,
    );
    if (question > answered && (!error || needsCredentials(error))) {
      answered = question;
      if (!tag && hasReason(error, "unauthenticated")) noteSignOut();
      if (!error) {
        tab.set({ ...tab.get(), tag });
        notePageUser(tag as string);
      }
      answer(error ? undefined : tag, error);
    }
    if (error) throw error;
    return tag as string;
  }

  /** Checks now, and goes on until the server can be reached. */
  async function confirm(): Promise<void> {
    retries?.abort();
    retries = new AbortController();
    const { signal } = retries;
    for (let failures = 1; !signal.aborted; failures++) {
      const error = await check().then(
        () => undefined,
        (error: unknown) => error,
      );
      if (!error || needsCredentials(error) || hasReason(error, "disposed")) return;
      await sleep(pauseMs(error, failures), { signal, inBackground: true });
    }
  }

  /** Nobody is confirmed from now, whatever the server says to questions that are already asked. */
  function forget(): void {
    retries?.abort();
    answered = asked;
    answer(undefined);
  }

  return {
    tag: (): string | undefined => confirmed,
    /** Under whose name to store what is written now. A sign-in that has lapsed is most likely its own user's. */
    likelyTag(): string {
      const known = confirmed ?? tab.get()?.tag ?? tab.get()?.guest ?? (latest.get() || undefined);
      if (!known) tab.set({ guest: randomId() });
      return known ?? (tab.get()?.guest as string);
    },
    /** Whether the confirmed user may see what was stored under this name. */
    owns: (tag: string | undefined): boolean => !!confirmed && !!tag && (tag === confirmed || tag === tab.get()?.guest),
    isOutdated,
    check,
    confirm,
    forget,

    /** Forgets the user if another tab has announced someone else. Says whether the page should check again. */
    hearOtherTabs(): boolean {
      if (hasGone()) forget();
      return pageUser !== undefined && !confirmed;
    },

    /** The app may be signing its user out. If so, other tabs must hear of it, but the next user is not known yet. */
    reset(): void {
      const before = pageUser;
      pageUser = undefined;
      // The app may load another page before the answer comes.
      tab.set({ guest: randomId(), watched: before });
      forget();
      if (!before || !isInPage()) return;
      const question = asked;
      ask().then(
        (tag) => {
          // Noted now, since a token that is first used much later would look like a new sign-in.
          if (tag !== before && asked === question) notePageUser(tag);
        },
        (error) => hasReason(error, "unauthenticated") && asked === question && noteSignOut(),
      );
    },
  };
}

function signedOutElsewhere(): ChatError {
  return new ChatError("unauthenticated", "The user has signed out, or changed, in another tab or page.");
}
