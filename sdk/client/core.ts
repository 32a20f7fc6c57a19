import { createStore } from "zustand/vanilla";
import { createApi, type Link } from "./api.js";
import { attachmentCommands, createUploader } from "./attachments.js";
import { createBookmarks } from "./bookmarks.js";
import { type Command, type ConversationId, isInput, isReport, isSameConversation } from "./commands.js";
import { type Bookmark, type Conversation, createConversation, isUsed } from "./conversation.js";
import { createDraftFiles } from "./draft-files.js";
import { createDrafts } from "./drafts.js";
import { failureOf, hasReason, noFailure } from "./errors.js";
import { takeFormat1 } from "./format-1.js";
import { createNavigation } from "./navigation.js";
import { createOutbox, type Entry } from "./outbox.js";
import { createOutboxView, removeArrived } from "./outbox-view.js";
import { randomId } from "./platform.js";
import { createPublisher } from "./publisher.js";
import { createStepMoves } from "./scope.js";
import { createSender } from "./sender.js";
import type { ChatState } from "./state.js";
import { createSlot, statesSlot } from "./storage.js";
import type { ToolRegistry } from "./tool-registry.js";
import { createToolRunner } from "./tool-runner.js";
import type { ChatOverlayOptions } from "./types.js";
import { createUnread } from "./unread.js";
import { createUser } from "./user.js";
import { handoffOf, runStatusOf } from "./view.js";

export interface CoreOptions extends Pick<ChatOverlayOptions, "agent" | "basePrefix" | "headers" | "sessionId"> {
  storageKey: string | null;
  registry: ToolRegistry;
  isWatched(): boolean;
  /** Saves what is typed into shared states. */
  saveStates(): Promise<void>;
}

export type Core = ReturnType<typeof createCore>;

const noFollowUps: readonly string[] = [];

/** Puts the client's parts together, and decides which conversation is current as users and pages come and go. */
export function createCore(link: Link, options: CoreOptions) {
  const { agent, basePrefix: baseUrl = "", headers, sessionId: askedFor, storageKey, registry, isWatched } = options;
  // In memory only: duplicating a tab copies its storage.
  const clientId = randomId();
  /** Written as a page goes, and taken by the next, so that a copy of a living tab never has it. */
  const departed = createSlot<string>(storageKey, "departed", "sessionStorage");
  let formerClientId: string | undefined;
  let hasStarted = false;
  let migrated: Conversation | undefined;
  const isOurs = (id: string | undefined): boolean => id === clientId || (id !== undefined && id === formerClientId);

  const api = createApi(link, {
    baseUrl,
    headers,
    userTag: () => user.tag(),
    onUserChanged: () => void user.confirm(),
  });
  const user = createUser({ api, storageKey, headers, addsHeaders: link.addsHeaders === true, onAnswer: followUser });
  const bookmarks = createBookmarks(storageKey, askedFor);
  const drafts = createDrafts(storageKey, user);
  const navigation = createNavigation(registry);
  const moves = createStepMoves(storageKey);
  const current = (): Conversation => {
    start();
    return conversation;
  };
  const uploader = createUploader(api, agent, current);
  const attachments = attachmentCommands(api, uploader, current);
  const files = createDraftFiles(uploader, (files) => store.setState({ files }));
  const outbox = createOutbox({
    storageKey,
    user,
    send: createSender({
      ...{ api, agent, clientId, registry, navigation },
      saveStates: options.saveStates,
      conversation: () => conversation,
      claimFor: (callId, location) => runner.claimFor(callId, location),
      onSending() {
        if (!conversation.bookmark.isBegun) bookmarks.use(Object.assign(conversation.bookmark, { isBegun: true }));
        conversation.wake();
      },
    }),
    isUnowned: (id) => isCurrent(id) && !conversation.bookmark.userTag && !user.isOutdated(),
    onMissing: replaceMissing,
    onChange: () => publish(),
  });
  const runner = createToolRunner({ api, outbox, registry, navigation, moves, clientId, isOurs, onError: report });
  const outboxView = createOutboxView(outbox);
  const unread = createUnread({
    api,
    baseUrl,
    agent,
    userTag: user.tag,
    conversation: () => conversation,
    onChange: (part) => store.setState(part),
  });

  let conversation = begin({ key: askedFor ?? randomId(), sessionId: askedFor });
  const store = createStore<ChatState>(() => ({
    ...read(),
    files: [],
    userKey: randomId(),
    ...noFailure,
    isOpen: false,
  }));
  const { publish, publishNow, onPublish, until } = createPublisher(store, () => {
    const { bookmark } = conversation;
    if (bookmark.sessionId && bookmark.sessionId !== store.getState().sessionId) bookmarks.keep(bookmark);
    migrate();
    removeArrived(outbox, conversation);
    conversation.adjust();
    return read();
  });

  function migrate(): void {
    const tag = user.tag();
    if (!tag || conversation.cursor() === 0 || migrated === conversation) return;
    migrated = conversation;
    const { entries, draft } = takeFormat1(storageKey, conversation.bookmark, tag);
    if (draft) drafts.set(conversation, draft + drafts.of(conversation).draft);
    if (entries.length > 0) outbox.load(entries);
  }

  function read() {
    const { items, run, handoff, title = "" } = conversation.timeline();
    return {
      sessionId: conversation.bookmark.sessionId,
      conversationKey: conversation.bookmark.key,
      title,
      items: conversation.view(items),
      ...outboxView(conversation),
      ...drafts.of(conversation),
      hasOlder: conversation.hasOlder(),
      run: runStatusOf(run?.state),
      followUps: run?.followUps.length ? run.followUps : noFollowUps,
      connection: conversation.connection(),
      handoff: handoffOf(handoff),
      ...unread.sync(),
    };
  }

  function isCurrent(id: ConversationId): boolean {
    return isSameConversation(id, conversation.bookmark);
  }

  function begin(bookmark: Bookmark): Conversation {
    const begun: Conversation = createConversation(bookmark, {
      api,
      agent,
      isWatched,
      isSending: () =>
        outbox
          .entries()
          .some((entry) => entry.status === "sending" && isInput(entry.command) && isCurrent(entry.conversation)),
      onChange: () => publish(),
      onNews() {
        if (!begun.bookmark.sessionId || begun !== conversation) return;
        removeArrived(outbox, begun);
        runner.sync(begun);
      },
      onReconnected() {
        if (store.getState().cause?.kind === "unreachable") store.setState(noFailure);
        outbox.hurry();
      },
      onRefused(error) {
        if (begun !== conversation || hasReason(error, "user-changed")) return;
        const instead = hasReason(error, "session-not-found") && replaceMissing(begun.bookmark);
        if (instead) outbox.moveMessages(begun.bookmark, instead);
        else report(error);
      },
      onLimited: (error) => begun === conversation && store.setState(error ? failureOf(error) : noFailure),
    });
    return begun;
  }

  /** Shows another conversation. What is on its way to the last one still goes there. */
  function show(bookmark: Bookmark = { key: randomId() }): void {
    conversation.leave();
    runner.releaseUnstarted();
    files.clear();
    conversation = begin({ userTag: user.tag(), ...bookmark });
    conversation.wake();
    publish();
  }

  /** As `show`, by the user's choice. */
  function open(bookmark?: Bookmark): void {
    start();
    show(bookmark);
    bookmarks.use(conversation.bookmark);
    store.setState(noFailure);
    publishNow();
  }

  /** A session that is gone gives way to a new one, unless the app asked for that very session. */
  function replaceMissing(missing: ConversationId): ConversationId | undefined {
    if (askedFor && missing.sessionId === askedFor) return undefined;
    if (isCurrent(missing)) open();
    const { bookmark } = conversation;
    return isUsed(bookmark) ? { key: randomId() } : bookmark;
  }

  /** Takes all that is the user's off the screen, at once: the page may be about to be frozen as it is. */
  function hide(): void {
    show();
    drafts.hide();
    store.setState({ userKey: randomId(), ...noFailure });
    publishNow();
  }

  /** The server has said who is here, or nobody is confirmed any longer. */
  function followUser(tag: string | undefined, error?: unknown): void {
    const { bookmark } = conversation;
    // What was read before any user was named may be an earlier user's. The server refuses it to anyone else.
    const isUnchecked = !bookmark.userTag && conversation.cursor() > 0;
    if (isUnchecked && tag) conversation.restart();
    const isAnothers = bookmark.userTag ? bookmark.userTag !== tag : isUnchecked && Boolean(error);
    const isBlank = !bookmark.userTag && !isUsed(bookmark);
    const remembered = tag && (isAnothers || isBlank) ? bookmarks.find(tag) : undefined;
    if (isAnothers || remembered) show(remembered);
    outbox.load();
    if (isAnothers) {
      // What is left was written since the last user went, and so is not theirs.
      outbox.moveMessages(bookmark, conversation.bookmark);
      store.setState({ userKey: randomId(), ...(error ? failureOf(error) : noFailure) });
    }
    if (tag) {
      bookmarks.keep(Object.assign(conversation.bookmark, { userTag: tag }));
      if (store.getState().cause?.kind === "unauthenticated") store.setState(noFailure);
      wake();
      unread.hurry();
    }
    publishNow();
  }

  /** Takes up where the last page in this tab left off. The server shows a session only to its owner. */
  function arrive(): void {
    formerClientId = departed.get();
    departed.set(undefined);
    moves.end();
    const remembered = bookmarks.find();
    if (remembered && !user.isOutdated() && !isCurrent(remembered)) show(remembered);
    outbox.load();
    if (outbox.entries().some(({ command }) => isReport(command))) navigation.arrive();
  }

  function start(): void {
    if (hasStarted) return;
    hasStarted = true;
    arrive();
  }

  /** Tries again whatever is held up, because the line or the credentials may be back. */
  function wake(): void {
    conversation.wake();
    runner.sync(conversation);
    outbox.hurry();
    files.resume();
  }

  // A call that was answered elsewhere first is no fault: its card shows how it ended.
  function report(error: unknown): void {
    if (!hasReason(error, "already-settled")) store.setState(failureOf(error));
  }

  /** Shows a failure in the store, unless the conversation has been left since. */
  async function reporting(work: () => Promise<unknown>): Promise<void> {
    start();
    const target = conversation;
    try {
      await work();
    } catch (error) {
      if (target === conversation) report(error);
      throw error;
    }
  }

  /** Puts a command in the outbox for the current conversation. */
  function add(command: Command): Promise<void> {
    start();
    if (store.getState().error) store.setState(noFailure);
    if (isInput(command)) bookmarks.use(Object.assign(conversation.bookmark, { isBegun: true }));
    const sent = outbox.add(command, conversation.bookmark);
    wake();
    return sent;
  }

  /** As `add`, for an entry that is already in the outbox, whose conversation it shows. */
  function resend(entry: Entry): Promise<void> {
    if (!isCurrent(entry.conversation)) open({ ...entry.conversation, isBegun: true });
    store.setState(noFailure);
    return outbox.resend(entry);
  }

  return {
    ...{ api, store, user, outbox, runner, navigation, drafts, files, attachments, unread },
    ...{ start, arrive, open, wake, add, resend, reporting, isOurs, isCurrent, publishNow, onPublish, until },
    conversation: (): Conversation => conversation,

    /** The page is unloading, or is going into the back/forward cache, from which anyone may bring it back. */
    depart(): void {
      runner.releaseUnstarted();
      departed.set(clientId);
      outbox.hide();
      user.forget();
      hide();
    },

    reset(): void {
      start();
      outbox.clear();
      drafts.clear();
      statesSlot(storageKey).set(undefined);
      user.reset();
      hide();
      bookmarks.use(conversation.bookmark);
    },

    dispose(): void {
      runner.dispose();
      outbox.dispose();
      conversation.leave();
      files.clear();
      unread.dispose();
      api.dispose();
      publish();
    },
  };
}
