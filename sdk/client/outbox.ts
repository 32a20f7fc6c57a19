import { briefTries, disposed, pauseMs } from "./api.js";
import {
  type Command,
  type ConversationId,
  isInput,
  isKept,
  isReport,
  isSameConversation,
  isUrgent,
  waitsFor,
} from "./commands.js";
import { ChatError, type Failure, failureOf, hasReason, isFinal, mayPass, needsCredentials } from "./errors.js";
import { randomId, sleep } from "./platform.js";
import { createShelf } from "./storage.js";
import type { User } from "./user.js";

/** A command on its way, as it is stored. */
export interface Entry {
  requestId: string;
  command: Command;
  conversation: ConversationId;
  /** Who wrote it. Undefined until the server has said, and empty if an earlier page never heard. */
  userTag: string | undefined;
  /** Sorts entries, on later pages too. */
  order: number;
  /** When the person last asked for it to go. */
  time: number;
  /** A waiting entry keeps its place and goes by itself. A failed one steps aside until it is sent again. */
  status: "sending" | "waiting" | "failed" | "delivered";
  failure?: Failure;
}

/** What a page holds of an entry besides. */
interface Held extends Entry {
  /** It was read from storage, so another page may be sending it too. */
  isAdopted?: boolean;
  caller?: PromiseWithResolvers<void>;
  /** Settles once the server has said who wrote it, or cannot. */
  signing?: Promise<void>;
  delivery?: AbortController;
  pause?: AbortController;
}

export interface OutboxOptions {
  storageKey: string | null;
  user: User;
  /** One try. Gives the session's id if the reply has it. */
  send(entry: Entry, signal: AbortSignal): Promise<string | undefined>;
  /** Whether a command for this conversation can do no harm by going before its author is known. */
  isUnowned(conversation: ConversationId): boolean;
  /** The session has been deleted. Gives the conversation to which its messages go instead, if any. */
  onMissing(conversation: ConversationId): ConversationId | undefined;
  onChange(): void;
}

export type Outbox = ReturnType<typeof createOutbox>;

/** After this, the person may no longer want it sent. */
const maxAgeMs = 10 * 60_000;
/** How long a user who has gone has in which to come back for what they left. */
const othersKeptMs = 24 * 60 * 60_000;
/** A message this new was typed by whoever is at the screen now. */
const justWrittenMs = 2_000;

/** The one queue of all commands: stored, in order for each conversation, and sent only as the user who wrote them. */
export function createOutbox({ storageKey, user, send, isUnowned, onMissing, onChange }: OutboxOptions) {
  const shelf = createShelf<Entry>(storageKey, "outbox");
  let entries: Held[] = [];
  let isDisposed = false;

  const isLive = ({ status }: Entry): boolean => status === "sending" || status === "waiting";
  const isOwn = ({ userTag }: Entry): boolean => userTag === undefined || userTag === user.tag();
  const within = (conversation: ConversationId): Held[] =>
    entries.filter((entry) => isSameConversation(entry.conversation, conversation));

  function update(entry: Held, fields: Partial<Held>): void {
    Object.assign(entry, fields);
    shelf.set(entry.requestId, isKept(entry.command) && entry.status !== "delivered" ? storedFrom(entry) : undefined);
    onChange();
  }

  /** A later page cannot learn who wrote an entry, and so must not send an unsigned one by itself. */
  function storedFrom({ requestId, command, conversation, userTag, order, time, status, failure }: Entry): Entry {
    const stored = { requestId, command, conversation, userTag, order, time, status, failure };
    if (userTag !== undefined) return stored;
    const reloaded = failureOf(new ChatError("reloaded", "the page was reloaded"));
    return { ...stored, userTag: user.likelyTag(), status: "failed", failure: failure ?? reloaded };
  }

  /** Ends this page's tries, and tells the caller why. */
  function halt(entry: Held, error: unknown): void {
    for (const controller of [entry.delivery, entry.pause]) controller?.abort();
    entry.delivery = undefined;
    entry.caller?.reject(error);
  }

  function remove(
    entry: Held,
    error: unknown = new ChatError("cancelled", "Cancelled before the server confirmed it."),
  ) {
    halt(entry, error);
    entries = entries.filter((other) => other !== entry);
    shelf.set(entry.requestId, undefined);
    onChange();
    advance();
  }

  /** Only an input has text that the person may want back. */
  function fail(entry: Held, error: unknown): void {
    halt(entry, error);
    if (isInput(entry.command)) update(entry, { status: "failed", failure: failureOf(error) });
    else remove(entry);
    advance();
  }

  /** The callers of this entry, and of all that it holds up, have waited long enough. */
  function stall(first: Held, error: unknown): void {
    const lane = within(first.conversation).filter((entry) => isLive(entry) && (entry === first || isOwn(entry)));
    for (const entry of lane.slice(lane.indexOf(first))) {
      if (entry !== first && !waitsFor(entry.command, first.command)) continue;
      entry.caller?.reject(error);
      if (isKept(entry.command)) update(entry, { status: "waiting", failure: failureOf(error) });
      else remove(entry, error);
    }
  }

  /** Starts each entry that nothing holds up. */
  function advance(): void {
    for (const entry of isDisposed ? [] : entries) {
      if (entry.delivery || !isLive(entry) || !(isOwn(entry) || isUrgent(entry.command))) continue;
      const lane = within(entry.conversation);
      const holdsUp = (earlier: Entry): boolean => isLive(earlier) && waitsFor(entry.command, earlier.command);
      if (lane.slice(0, lane.indexOf(entry)).some(holdsUp)) continue;
      entry.delivery = new AbortController();
      // Not at once, so that whoever has changed the queue finishes first.
      void Promise.resolve(entry.delivery.signal).then((signal) => deliver(entry, signal));
    }
  }

  async function deliver(entry: Held, signal: AbortSignal): Promise<void> {
    for (let failures = 1; !signal.aborted; failures++) {
      if (entry.isAdopted && !shelf.get(entry.requestId)) return remove(entry);
      if (Date.now() - entry.time >= maxAgeMs && !isReport(entry.command)) {
        return fail(entry, new ChatError("expired", "It waited for more than ten minutes."));
      }
      const goesAtOnce = failures === 1 && isUnowned(entry.conversation);
      const [sessionId, error] = await Promise.resolve(goesAtOnce ? undefined : entry.signing)
        .then(() => (signal.aborted ? undefined : send(entry, signal)))
        .then(
          (sessionId) => [sessionId] as const,
          (error: unknown) => [undefined, error] as const,
        );
      if (signal.aborted) return;
      if (!error) return succeed(entry, sessionId);
      const unsigned = await entry.signing?.catch(() => error);
      if (signal.aborted) return;
      if (unsigned) return fail(entry, error);
      if (!recover(entry, error, failures)) return;
      entry.pause = new AbortController();
      const ms = Math.min(needsCredentials(error) ? Infinity : pauseMs(error, failures), maxAgeMs);
      const inBackground = entry.status === "waiting" && !isReport(entry.command);
      await sleep(ms, { signal: entry.pause.signal, inBackground: inBackground || needsCredentials(error) });
    }
  }

  function succeed(entry: Held, sessionId = entry.conversation.sessionId): void {
    for (const each of within(entry.conversation)) {
      if (!each.conversation.sessionId) update(each, { conversation: { ...each.conversation, sessionId } });
    }
    update(entry, { status: "delivered", failure: undefined, delivery: undefined });
    entry.caller?.resolve();
    advance();
  }

  /** Deals with a try that has failed. Says whether there will be another. */
  function recover(entry: Held, error: unknown, failures: number): boolean {
    const { command, conversation } = entry;
    const isMessage = isInput(command) && command.method === "sendMessage";
    const instead = hasReason(error, "session-not-found") ? onMissing(conversation) : undefined;
    if (instead) moveMessages(conversation, instead);
    if (instead && isMessage) return false;
    const isNew = isMessage && failures === 1 && entry.status === "sending" && Date.now() - entry.time < justWrittenMs;
    // The page still showed the last user's chat. The text stays for the new one, who may send it or not.
    if (isNew && !entry.isAdopted && hasReason(error, "user-changed")) entry.userTag = undefined;
    const isOver = failures >= briefTries || entry.status === "waiting" || !mayPass(error);
    // A proxy's or the server's objection may be to this one text, which must not hold up the rest.
    const stepsAside = isOver && !isReport(command) && hasReason(error, "forbidden", "server-error");
    const isAnothers = isUrgent(command) && hasReason(error, "user-changed");
    if (isFinal(error) || stepsAside || isAnothers || entry.userTag === undefined) fail(entry, error);
    else if (isOver) stall(entry, error);
    return entry.delivery !== undefined;
  }

  /** Gives the promise for the entry's caller. */
  function submit(entry: Held): Promise<void> {
    const caller = withResolvers();
    const userTag = user.tag() ?? (isUrgent(entry.command) ? "" : undefined);
    update(entry, { caller, userTag, time: Date.now(), status: "sending", failure: undefined, isAdopted: false });
    entry.signing =
      userTag !== undefined
        ? undefined
        : user.check().then((userTag) => {
            if (entries.includes(entry)) update(entry, { userTag });
            if (user.tag()) followUser();
          });
    entry.signing?.catch((error) => entry.delivery || !isLive(entry) || !entries.includes(entry) || fail(entry, error));
    hurry();
    return caller.promise;
  }

  function add(command: Command, { key, sessionId }: ConversationId): Promise<void> {
    if (isDisposed) return Promise.reject(disposed());
    const order = Math.max(Date.now(), (entries.at(-1)?.order ?? 0) + 1);
    const entry = { requestId: randomId(), command, conversation: { key, sessionId }, order } as Held;
    entries.push(entry);
    return submit(entry);
  }

  /** Ends each pause, because the line or the credentials may be back. A rate limit's pause stands, but fails what joins it. */
  function hurry(): void {
    for (const entry of entries) {
      const { error, cause } = entry.failure ?? {};
      if (entry.status !== "waiting" || (cause?.retryTime ?? 0) <= Date.now()) entry.pause?.abort();
      else if (entry.delivery)
        stall(entry, new ChatError("rate-limited", error ?? "", { retryTime: cause?.retryTime }));
    }
    advance();
  }

  function moveMessages(from: ConversationId, { key, sessionId }: ConversationId): void {
    for (const entry of within(from)) {
      const isMessage = isInput(entry.command) && entry.command.method === "sendMessage";
      if (!isMessage || !isOwn(entry) || entry.status === "delivered") continue;
      for (const controller of [entry.delivery, entry.pause]) controller?.abort();
      update(entry, { conversation: { key, sessionId }, delivery: undefined });
    }
    advance();
  }

  /** Takes up what earlier pages and other tabs have left, and lets go of what they have dealt with. */
  function load(): void {
    const stored = shelf.all();
    for (const entry of entries) {
      if (entry.isAdopted && entry.status !== "delivered" && !shelf.get(entry.requestId)) remove(entry);
    }
    for (const entry of stored) {
      const known = entries.find(({ requestId }) => requestId === entry.requestId);
      if (!known) entries.push({ ...entry, isAdopted: true });
      else if (known.isAdopted && !known.delivery && known.status !== "delivered") Object.assign(known, entry);
    }
    entries.sort((one, other) => one.order - other.order);
    onChange();
    hurry();
  }

  /** After the server has said who the user is, or nobody is confirmed any longer. */
  function followUser(): void {
    const tag = user.tag();
    if (tag) load();
    for (const entry of entries) {
      if (tag && !entry.userTag && entry.status === "failed") update(entry, { userTag: tag });
      if (isOwn(entry) || isUrgent(entry.command)) continue;
      const error = new ChatError("user-changed", "The user who wrote it is no longer signed in.");
      if (isKept(entry.command) && !(tag && Date.now() - entry.time > othersKeptMs)) halt(entry, error);
      else remove(entry, error);
    }
    onChange();
  }

  return {
    add,
    followUser,
    load,
    hurry,
    moveMessages,
    /** The current user's, oldest first. */
    entries: (): readonly Entry[] => entries.filter((entry) => isOwn(entry) || isUrgent(entry.command)),
    remove: (entry: Entry): void => remove(entry),
    fail: (entry: Entry, error: ChatError): void => fail(entry, error),

    /** The timeline shows that the server has it, whatever became of the reply. */
    arrived(entry: Held): void {
      entry.caller?.resolve();
      remove(entry);
    },

    resend(entry: Held): Promise<void> {
      if (isDisposed) return Promise.reject(disposed());
      if (entry.status === "delivered") return Promise.resolve();
      if (entry.status === "sending") return entry.caller?.promise ?? Promise.resolve();
      if (entry.failure?.cause?.kind !== "stopped") return submit(entry);
      // The server refuses a request id that Stop has withdrawn.
      remove(entry);
      return add(entry.command, entry.conversation);
    },

    /** The page is being put away, and the next one may send or discard any of these. */
    handOver(): void {
      for (const entry of entries) {
        if (entry.status !== "delivered")
          Object.assign(entry, storedFrom(entry), { isAdopted: !!shelf.get(entry.requestId) });
      }
    },

    /** Gives up all that the user has asked for. What has happened must still be reported, and a run still stopped. */
    clear(): void {
      for (const entry of entries) if (!isReport(entry.command) && entry.command.method !== "stopRun") remove(entry);
    },

    dispose(): void {
      isDisposed = true;
      // Without its release, a call that never ran would have an unknown outcome.
      for (const entry of entries) if (entry.command.method !== "releaseToolCall") halt(entry, disposed());
    },
  };
}

function withResolvers(): PromiseWithResolvers<void> {
  const made = {} as PromiseWithResolvers<void>;
  made.promise = new Promise((resolve, reject) => Object.assign(made, { resolve, reject }));
  return made;
}
