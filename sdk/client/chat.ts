import { createStore } from "zustand/vanilla";
import type { Api, Call, SessionStub } from "./api.js";
import { failureOf, noFailure } from "./cause.js";
import { createCommandQueue } from "./command-queue.js";
import { type Conversation, type ConversationId, createConversation } from "./conversation.js";
import { isAlreadySettled, isMissingSession } from "./errors.js";
import type { Lifetime } from "./lifetime.js";
import { createOutbox, type SavedOutbox } from "./outbox.js";
import { afterRender, randomId } from "./platform.js";
import { createPublisher } from "./publisher.js";
import { createResultCourier, type SavedResult } from "./result-courier.js";
import type { ChatState } from "./state.js";
import { createSlot, draftSlot } from "./storage.js";
import type { PageManifest, ToolRegistry } from "./tool-registry.js";
import { createToolRunner } from "./tool-runner.js";
import { runStatusOf } from "./view.js";

export interface ChatOptions {
  api: Api;
  lifetime: Lifetime;
  registry: ToolRegistry;
  agent: string | undefined;
  sessionId: string | undefined;
  storageKey: string | null;
  isWatched(): boolean;
}

/** What every command carries. A request takes those that it has fields for. */
interface CommandFields {
  sessionId: string | undefined;
  sessionKey: string;
  requestId: string;
  clientId: string;
  manifest: PageManifest;
}

type Acknowledgement = { cursor: number; sessionId?: string };

type CommandName = "decideApproval" | "regenerate" | "removeQueued" | "sendMessage" | "setFeedback";
type Send = (request: object, options: object) => Promise<Acknowledgement>;

export type Chat = ReturnType<typeof createChat>;

/** Which conversation is current, how it is remembered, and how commands reach it. */
export function createChat({
  api,
  lifetime,
  registry,
  agent,
  sessionId: askedFor,
  storageKey,
  isWatched,
}: ChatOptions) {
  // In memory only: duplicating a tab copies its storage.
  const clientId = randomId();
  const remembered = createSlot<ConversationId>(storageKey, "session");
  const firstKey = askedFor ?? randomId();
  const store = createStore<ChatState>(() => ({
    sessionId: askedFor,
    conversationKey: firstKey,
    title: "",
    items: [],
    outbox: [],
    hasOlder: false,
    run: "idle",
    connection: "idle",
    ...noFailure,
    isOpen: false,
  }));
  const { publish, until } = createPublisher(store, () => ({
    sessionId: conversation.sessionId(),
    items: conversation.view(conversation.timeline().items),
    outbox: outbox.pending(),
    hasOlder: conversation.hasOlder(),
    run: runStatusOf(conversation.timeline().run?.state),
    connection: conversation.connection(),
    // The embed ends here.
    conversationKey: conversation.key,
    title: conversation.timeline().title ?? "",
  }));
  const commands = createCommandQueue(lifetime, publish);
  const outbox = createOutbox(
    createSlot<SavedOutbox>(storageKey, "outbox", "sessionStorage"),
    () => conversation,
    publish,
  );
  const courier = createResultCourier({
    api,
    saved: createSlot<SavedResult[]>(storageKey, "results"),
    page: (id) => (id === conversation.sessionId() ? { clientId, manifest: registry.manifest() } : {}),
    onRefused: report,
  });
  let conversation: Conversation = begin({ sessionId: askedFor, key: firstKey });
  let restored = false;

  function begin({ sessionId, key = randomId() }: Partial<ConversationId>): Conversation {
    const begun = createConversation({
      api,
      sessionId,
      key,
      runner: createToolRunner({ api, lifetime, clientId, registry, courier, onError: report }),
      isWatched,
      onChange: publish,
      onRefused: (error) => forgetIfMissing(begun, error) || report(error),
      onLimited: (error) => begun === conversation && store.setState(error ? failureOf(error) : noFailure),
    });
    return begun;
  }

  function switchTo(id?: ConversationId): void {
    conversation.leave();
    conversation = begin(id ?? {});
    remembered.set(id);
    publish();
  }

  /** A remembered session that is gone, or that was the last user's, gives way to a new one. */
  function forgetIfMissing(target: Conversation, error: unknown): boolean {
    if (!isMissingSession(error) || (askedFor && target.sessionId() === askedFor)) return false;
    if (target !== conversation) return true;
    for (const { requestId, error } of outbox.pending()) if (error) outbox.remove(requestId);
    switchTo();
    return true;
  }

  function restore(): void {
    if (restored) return;
    restored = true;
    outbox.restore();
    courier.resume();
    const id = askedFor ? undefined : remembered.get();
    if (!id?.key) return;
    switchTo(id);
    if (id.sessionId) return;
    // The last page sent a first message and never heard back. If it did not arrive, there is nothing to restore.
    command(({ sessionKey }) => async (stub, call) => {
      const { session } = await stub.getSession({ sessionKey, agent }, call).catch((error) => {
        // The key is kept, since the message may still be on its way.
        if (isMissingSession(error)) return { session: undefined };
        throw error;
      });
      return { sessionId: session?.id, cursor: session?.cursor ?? 0 };
    }).catch(() => {});
  }

  // A call that was answered elsewhere first is no fault: its card shows how it ended.
  function report(error: unknown): void {
    if (!isAlreadySettled(error)) store.setState(failureOf(error));
  }

  /** Only a new message has a `messageId`, which is its request id on every try. */
  function command<Response extends Acknowledgement>(
    make: (fields: CommandFields) => Call<Response>,
    messageId?: string,
  ): Promise<Response> {
    restore();
    if (store.getState().error) store.setState(noFailure);
    let failures = 0;
    return commands.add(async function deliver(signal): Promise<Response> {
      await afterRender();
      signal.throwIfAborted();
      const target = conversation;
      const remember = (): void => remembered.set({ key: target.key, sessionId: target.sessionId() });
      const sessionId = target.sessionId();
      const cursor = target.cursor();
      const fields = {
        sessionId,
        sessionKey: sessionId ? "" : target.key,
        requestId: messageId ?? randomId(),
        clientId,
      };
      remember();
      try {
        const response = await api.retrying(make({ ...fields, manifest: registry.manifest() }), signal);
        target.acknowledged(response, cursor);
        if (target === conversation) remember();
        courier.resume();
        return response;
      } catch (error) {
        // The message begins a new session, before any later command does.
        if (forgetIfMissing(target, error) && messageId && failures++ === 0) return deliver(signal);
        throw error;
      }
    });
  }

  /** Shows a failure in the store, unless the conversation has been left since. */
  async function reporting(work: () => Promise<unknown>): Promise<void> {
    restore();
    const target = conversation;
    try {
      await work();
    } catch (error) {
      if (target === conversation) report(error);
      throw error;
    }
  }

  return {
    store,
    commands,
    outbox,
    restore,
    command,
    publish,
    conversation: (): Conversation => conversation,

    reporting,

    /** A command that needs nothing but its own fields. */
    perform: <Name extends CommandName>(name: Name, request: Parameters<SessionStub[Name]>[0]): Promise<void> =>
      reporting(() =>
        command((fields) => (stub, call) => (stub[name as CommandName] as Send)({ ...fields, ...request }, call)),
      ),

    reset(): void {
      restore();
      // A retry would go with the credentials of whoever signs in next.
      commands.cancel();
      outbox.remove();
      switchTo();
      store.setState(noFailure);
      // The embed ends here.
      draftSlot(storageKey).set(undefined);
    },

    // The embed ends here.
    switchTo,
    until,
  };
}
