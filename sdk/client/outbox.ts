import { disposed, pauseMs } from "./api.js";
import {
  type Command,
  type ConversationId,
  isInput,
  isKept,
  isMessage,
  isReport,
  isSameConversation,
  isUrgent,
  justWrittenMs,
  maxAgeMs,
  mustArrive,
  verdictOn,
  waitsFor,
} from "./commands.js";
import { ChatError, type Failure, failureOf, hasReason, needsCredentials } from "./errors.js";
import { randomId, sleep } from "./platform.js";
import { createShelf } from "./storage.js";
import type { User } from "./user.js";

/** A command on its way, as it is stored. */
export interface Entry {
  requestId: string;
  command: Command;
  conversation: ConversationId;
  /** Who wrote it. Undefined until the server has said. An urgent command does not wait to hear, and may have "". */
  userTag?: string;
  /** Sorts entries, on later pages too. */
  order: number;
  /** When the person last asked for it to go. */
  time: number;
  /** A waiting entry keeps its place and goes by itself. A failed one steps aside until it is sent again. */
  status: "sending" | "waiting" | "failed" | "delivered";
  failure?: Failure;
}

/** An entry, with what lasts only for the page. */
export interface Held extends Entry {
  /** Absent if it waits, or was read from storage. It is then as much another page's, which may send or discard it. */
  caller?: { resolve(): void; reject(error: unknown): void };
  /** Who was confirmed as it was written. It may be unsigned all the same, behind an entry that is. */
  writtenAs?: string;
  /** Settles once the server has said who wrote it, or cannot. */
  signing?: Promise<unknown>;
  /** Present from its first try to its last. */
  delivery?: AbortController;
  pause?: AbortController;
}

export interface OutboxOptions {
  storageKey: string | null;
  user: User;
  /** One try. Gives the session's id, if there is one by then. */
  send(entry: Entry, signal: AbortSignal): Promise<string | undefined>;
  /** Whether a command for this conversation can do no harm by going before its author is known. */
  isUnowned(conversation: ConversationId): boolean;
  /** The session has been deleted. Gives the conversation to which its messages go instead, if any. */
  onMissing(conversation: ConversationId): ConversationId | undefined;
  onChange(): void;
}

export type Outbox = ReturnType<typeof createOutbox>;

/** How long a user who has gone has in which to come back for what they left. */
const othersKeptMs = 24 * 60 * 60_000;

/** The one queue of all commands: stored, in order for each conversation, and sent only as the user who wrote them. */
export function createOutbox({ storageKey, user, send, isUnowned, onMissing, onChange }: OutboxOptions) {
  const shelf = createShelf<Entry>(storageKey, "outbox");
  /** The current user's, oldest first. Anyone else's are only on the shelf. */
  let entries: Held[] = [];
  let isDisposed = false;

  const within = (id: ConversationId): Held[] => entries.filter((entry) => isSameConversation(entry.conversation, id));
  const laneOf = (entry: Entry): Held[] => within(entry.conversation).filter(isLive);

  function update(entry: Held, fields: Partial<Held>): void {
    const { caller, writtenAs, signing, delivery, pause, ...stored } = Object.assign(entry, fields);
    // A later page cannot learn who wrote it, and so must not send it by itself.
    if (stored.userTag === undefined) {
      const failure = stored.failure ?? failureOf(new ChatError("reloaded", "the page was reloaded"));
      Object.assign(stored, { userTag: writtenAs ?? user.likelyTag(), status: "failed", failure });
    }
    shelf.set(entry.requestId, isKept(entry.command) && entry.status !== "delivered" ? stored : undefined);
    onChange();
  }

  function halt(entry: Held): void {
    for (const controller of [entry.delivery, entry.pause]) controller?.abort();
    entry.delivery = undefined;
  }

  /** Takes it out of this page, and leaves it on the shelf. */
  function forget(entry: Held, error: unknown): void {
    halt(entry);
    entry.caller?.reject(error);
    entries = entries.filter((other) => other !== entry);
    onChange();
  }

  function remove(entry: Entry, error: unknown = cancelled()): void {
    forget(entry, error);
    shelf.set(entry.requestId, undefined);
    advance();
  }

  /** Only an input has text that the person may want back. */
  function fail(entry: Held, error: unknown): void {
    halt(entry);
    entry.caller?.reject(error);
    if (isInput(entry.command)) update(entry, { status: "failed", failure: failureOf(error) });
    else remove(entry);
    advance();
  }

  /** The callers of this entry, and of all that it holds up, have waited long enough. */
  function stall(first: Held, error: unknown): void {
    const lane = laneOf(first);
    for (const entry of [
      first,
      ...lane.slice(lane.indexOf(first) + 1).filter(({ command }) => waitsFor(command, first.command)),
    ]) {
      entry.caller?.reject(error);
      if (isKept(entry.command)) update(entry, { status: "waiting", failure: failureOf(error), caller: undefined });
      else remove(entry);
    }
  }

  /** Another tab may have sent, stopped, moved or discarded an entry, and this page's copy must not undo that. */
  function reread(): void {
    for (const entry of entries.filter((entry) => isLive(entry) && entry.userTag !== undefined)) {
      const stored = shelf.get(entry.requestId);
      if (stored ? isLive(stored) && stored.conversation.key === entry.conversation.key : entry.caller) continue;
      forget(entry, cancelled());
      if (stored) entries = [...entries, stored].sort((one, other) => one.order - other.order);
    }
    advance();
  }

  /** Starts each entry that nothing holds up. */
  function advance(): void {
    for (const entry of isDisposed ? [] : entries) {
      const mayGo = entry.userTag !== undefined || (isJustWritten(entry) && isUnowned(entry.conversation));
      if (entry.delivery || !isLive(entry) || !mayGo) continue;
      const lane = laneOf(entry);
      if (lane.slice(0, lane.indexOf(entry)).some(({ command }) => waitsFor(entry.command, command))) continue;
      entry.delivery = new AbortController();
      // Not at once, so that whoever has changed the queue finishes first.
      void Promise.resolve(entry.delivery.signal).then((signal) => deliver(entry, signal));
    }
  }

  async function deliver(entry: Held, signal: AbortSignal): Promise<void> {
    const { command } = entry;
    const isOver = (): boolean => entry.delivery?.signal !== signal;
    for (let failures = 1, pauses = 1; !isOver(); failures++, pauses++) {
      reread();
      try {
        const sessionId = await send(entry, signal);
        if (isOver()) return;
        noteSession({ ...entry.conversation, sessionId });
        update(entry, { status: "delivered", failure: undefined, delivery: undefined });
        entry.caller?.resolve();
        return advance();
      } catch (error) {
        await entry.signing;
        reread();
        const instead = !isOver() && hasReason(error, "session-not-found") && onMissing(entry.conversation);
        if (instead) moveMessages(entry.conversation, instead);
        if (isOver()) return;
        // The page still showed the last user's chat. The text stays on the screen, and goes only if the new one says so.
        const isNew = entry.caller && failures === 1 && entry.status === "sending" && isJustWritten(entry);
        if (isNew && isMessage(command) && hasReason(error, "user-changed")) entry.userTag = undefined;
        const verdict =
          entry.userTag === undefined
            ? "fail"
            : verdictOn(command, error, entry.status === "waiting" ? Infinity : failures);
        if (verdict === "fail") return fail(entry, error);
        if (verdict === "wait") stall(entry, error);
        if (isOver()) return;
        entry.pause = new AbortController();
        const ms = Math.min(needsCredentials(error) ? Infinity : pauseMs(error, pauses), maxAgeMs);
        const inBackground = needsCredentials(error) || (verdict === "wait" && !isReport(command));
        await sleep(ms, { signal: entry.pause.signal, inBackground });
        // A line that has just come back may fail once more.
        if (entry.pause.signal.aborted) pauses = 0;
      }
    }
  }

  /** Resolves once the server has it, and rejects once it has failed or must wait. */
  function submit(entry: Held): Promise<void> {
    return new Promise((resolve, reject) => {
      if (isDisposed) throw disposed();
      if (!entries.includes(entry)) entries.push(entry);
      // Another tab takes only what is signed, so it could send this ahead of an earlier entry that is not.
      const unsigned = laneOf(entry).filter((other) => other !== entry && other.userTag === undefined);
      const userTag = isUrgent(entry.command) ? (user.tag() ?? "") : unsigned.length > 0 ? undefined : user.tag();
      entry.writtenAs = userTag === undefined ? user.tag() : undefined;
      update(entry, { caller: { resolve, reject }, userTag, time: Date.now(), status: "sending", failure: undefined });
      if (userTag === undefined) entry.signing = sign(entry, unsigned);
      hurry();
    });
  }

  /** Asks whom the credentials stand for at the moment of writing. */
  async function sign(entry: Held, earlier: readonly Held[]): Promise<void> {
    try {
      const [userTag] = await Promise.all([
        user.check(entry.time + justWrittenMs),
        ...earlier.map(({ signing }) => signing),
      ]);
      if (entries.includes(entry)) update(entry, { userTag });
      if (user.tag()) load();
    } catch (error) {
      // One that is going at once may yet get through.
      if (entries.includes(entry) && isLive(entry) && !entry.delivery) fail(entry, error);
    }
  }

  function add(command: Command, { key, sessionId }: ConversationId): Promise<void> {
    // Not by the clock, which may be set back between two pages.
    const order = Math.max(0, ...[...entries, ...shelf.all()].map(({ order }) => order)) + 1;
    return submit({
      requestId: randomId(),
      command,
      conversation: { key, sessionId },
      order,
      time: 0,
      status: "sending",
    });
  }

  /** Ends each pause, because the line or the credentials may be back. A rate limit's stands, for what has joined it too. */
  function hurry(): void {
    reread();
    for (const entry of entries) {
      const retryTime = entry.failure?.cause?.retryTime ?? 0;
      if (retryTime <= Date.now()) entry.pause?.abort();
      else if (entry.delivery) stall(entry, new ChatError("rate-limited", entry.failure?.error ?? "", { retryTime }));
    }
    advance();
  }

  /** A list of threads knows a conversation only by its session, so its entries must too. */
  function noteSession({ key, sessionId }: ConversationId): void {
    for (const entry of sessionId ? within({ key }) : []) {
      if (!entry.conversation.sessionId) update(entry, { conversation: { ...entry.conversation, sessionId } });
    }
  }

  function moveMessages(from: ConversationId, { key, sessionId }: ConversationId): void {
    for (const entry of within(from).filter(({ command, status }) => isMessage(command) && status !== "delivered")) {
      halt(entry);
      // Another tab may have moved it first, and two sessions would each take it.
      if (shelf.get(entry.requestId)?.conversation.key !== entry.conversation.key) forget(entry, cancelled());
      else update(entry, { conversation: { key, sessionId } });
    }
    advance();
  }

  /** Makes the entries those of whoever is confirmed now, with what earlier pages and other tabs have left for them. */
  function load(migrated: readonly Entry[] = []): void {
    for (const entry of migrated) shelf.set(entry.requestId, entry);
    const tag = user.tag();
    const isOwn = ({ command, userTag }: Entry): boolean => isUrgent(command) || user.owns(userTag);
    for (const entry of entries) {
      if (tag && entry.userTag === undefined && entry.status === "failed") {
        const isNewUsers = entry.failure?.cause?.kind === "user-changed";
        const likely = shelf.get(entry.requestId)?.userTag;
        update(entry, { userTag: isNewUsers || user.owns(likely) ? tag : (likely ?? "") });
      }
      const isReadAgain = !entry.caller && !entry.delivery && entry.status !== "delivered";
      const userTag = entry.userTag ?? entry.writtenAs;
      if (isReadAgain || (userTag !== undefined && !isOwn({ ...entry, userTag }))) forget(entry, userHasGone());
    }
    for (const stored of shelf.all()) {
      if (entries.some(({ requestId }) => requestId === stored.requestId)) continue;
      if (isOwn(stored)) entries.push(stored);
      else if (tag && Date.now() - stored.time > othersKeptMs) shelf.set(stored.requestId, undefined);
      // What a guest wrote is the first user's who sees it, and no later one's.
      if (stored.userTag !== tag && user.owns(stored.userTag)) update(stored, { userTag: tag });
    }
    entries.sort((one, other) => one.order - other.order);
    onChange();
    advance();
  }

  return {
    ...{ add, load, hurry, moveMessages, noteSession, remove },
    fail: (entry: Entry, error: ChatError): void => fail(entry, error),
    entries: (): readonly Entry[] => entries,

    /** The timeline shows that the server has it, whatever became of the reply. */
    arrived(entry: Held): void {
      entry.caller?.resolve();
      // Its request is left to finish, since an abort would close an HTTP/1.1 connection that the next one needs.
      entry.delivery = undefined;
      remove(entry);
    },

    async resend(entry: Entry): Promise<void> {
      if (entry.status === "sending" || entry.status === "delivered") return;
      if (entry.failure?.cause?.kind !== "stopped") return submit(entry);
      // The server refuses a request id that Stop has withdrawn.
      remove(entry);
      return add(entry.command, entry.conversation);
    },

    /** For a page that is going into a cache, from which anyone may bring it back. */
    hide(): void {
      for (const entry of entries) if (!isUrgent(entry.command)) forget(entry, userHasGone());
    },

    /** Gives up all that users have asked for. */
    clear(): void {
      for (const entry of [...entries, ...shelf.all()]) {
        if (!mustArrive(entry.command)) remove(entry);
      }
    },

    dispose(): void {
      isDisposed = true;
      // Without its release, a call that never ran would have an unknown outcome.
      for (const entry of entries) if (entry.command.method !== "releaseToolCall") forget(entry, disposed());
    },
  };
}

function isLive({ status }: Entry): boolean {
  return status === "sending" || status === "waiting";
}

function isJustWritten({ time }: Entry): boolean {
  return Date.now() - time < justWrittenMs;
}

function cancelled(): ChatError {
  return new ChatError("cancelled", "Cancelled before the server confirmed it.");
}

function userHasGone(): ChatError {
  return new ChatError("user-changed", "The user who wrote it is no longer confirmed.");
}
