import { createStore } from "zustand/vanilla";
import { excess, limits } from "../contract/limits.js";
import { type Call, createApi, messageOf, type SessionStub } from "./api.js";
import { createCommandQueue } from "./command-queue.js";
import { type Conversation, createConversation, isMissingSession } from "./conversation.js";
import { createOutbox, type Outbox } from "./outbox.js";
import { outcomeFields } from "./outcome.js";
import { afterRender, onWindow, randomId } from "./platform.js";
import { createResultCourier, type SavedResult } from "./result-courier.js";
import type { ChatState } from "./state.js";
import { createSlot } from "./storage.js";
import { oncePerFrame } from "./throttle.js";
import {
  createToolRegistry,
  type PageManifest,
  type Registration,
  type ToolAvailability,
  type ToolHandler,
} from "./tool-registry.js";
import { createToolRunner } from "./tool-runner.js";
import type { ChatOverlayClient, ChatOverlayOptions } from "./types.js";
import { runStatusOf } from "./view.js";

interface CommandFields {
  sessionId: string | undefined;
  requestId: string;
  clientId: string;
  manifest: PageManifest;
}

/** How long Stop lets earlier commands go first, before it gives them up. */
const stopGraceMs = 1_000;

/** Builds the client on any stub. It does no I/O until `connect` or a command is called. */
export function createOverlayOnStub(stub: SessionStub, options: ChatOverlayOptions = {}): ChatOverlayClient {
  const { agent, widgets = [], storageKey = `sidecall:${options.basePrefix ?? ""}:${agent ?? ""}` } = options;
  const remembered = { session: createSlot<string>(storageKey, "session"), open: createSlot<true>(storageKey, "open") };
  const disposal = new AbortController();
  const api = createApi(stub, options.headers, disposal.signal);
  const registry = createToolRegistry(widgets.map((widget) => widget.name));
  // In memory only: duplicating a tab copies its storage.
  const clientId = randomId();
  const store = createStore<ChatState>(() => ({
    sessionId: options.sessionId,
    items: [],
    outbox: [],
    hasOlder: false,
    run: "idle",
    connection: "idle",
    error: undefined,
    isOpen: false,
  }));
  const idleWaiters = new Set<(state: ChatState) => void>();
  const publish = oncePerFrame(publishNow);
  const commands = createCommandQueue(publish);
  const courier = createResultCourier({
    api,
    saved: createSlot<SavedResult[]>(storageKey, "results"),
    page: (id) => (id === conversation.sessionId() ? { clientId, manifest: registry.manifest() } : {}),
    onRefused: report,
  });
  let watchers = 0;
  let restored = false;
  let outbox: Outbox = createOutbox(publish);
  let conversation: Conversation = begin(options.sessionId);

  function begin(sessionId: string | undefined): Conversation {
    const runner = createToolRunner({ api, clientId, registry, courier, onError: report });
    const begun = createConversation({
      api,
      sessionId,
      runner,
      isWatched: () => watchers > 0,
      onChange: publish,
      onRefused: (error) => forgetIfMissing(begun, error) || report(error),
    });
    return begun;
  }

  function switchTo(sessionId: string | undefined): void {
    conversation.leave(false);
    conversation = begin(sessionId);
    remembered.session.set(sessionId);
    publish();
  }

  /** A remembered session that is gone, or that was the last user's, gives way to a new one. */
  function forgetIfMissing(target: Conversation, error: unknown): boolean {
    const id = target.sessionId();
    if (!isMissingSession(error) || id === undefined || id === options.sessionId) return false;
    if (target === conversation) switchTo(undefined);
    return true;
  }

  function restore(): void {
    if (restored) return;
    restored = true;
    const sessionId = remembered.session.get();
    if (!conversation.sessionId() && typeof sessionId === "string") switchTo(sessionId);
    if (remembered.open.get()) store.setState({ isOpen: true });
    courier.resume();
  }

  function report(error: unknown): void {
    store.setState({ error: messageOf(error) });
  }

  function publishNow(): void {
    const { items, run } = conversation.timeline();
    const next: Partial<ChatState> = {
      sessionId: conversation.sessionId(),
      items: conversation.view(items),
      outbox: outbox.pending(conversation),
      hasOlder: conversation.hasOlder(),
      run: runStatusOf(run?.state),
      connection: conversation.connection(),
    };
    const before = store.getState();
    if (Object.entries(next).some(([key, value]) => before[key as keyof ChatState] !== value)) store.setState(next);
    if (idleWaiters.size > 0 && isIdle(store.getState())) {
      for (const resolve of idleWaiters) resolve(store.getState());
      idleWaiters.clear();
    }
  }

  function isIdle({ run, items, connection }: ChatState): boolean {
    if (disposal.signal.aborted) return true;
    if (!commands.isEmpty()) return false;
    if (connection === "refused") return true;
    const pageHasWork = items.some(
      (item) => item.type === "tool" && item.mode === "frontend" && item.status === "requested",
    );
    return !conversation.isBehind() && run !== "running" && !pageHasWork;
  }

  function command<Response extends { cursor: number; sessionId?: string }>(
    make: (fields: CommandFields) => Call<Response>,
    requestId = randomId(),
  ): Promise<Response> {
    restore();
    if (store.getState().error) store.setState({ error: undefined });
    return commands.add(async (signal) => {
      await afterRender();
      const target = conversation;
      const fields = { sessionId: target.sessionId(), requestId, clientId, manifest: registry.manifest() };
      const response = await api.retrying(make(fields), signal).catch((error) => {
        forgetIfMissing(target, error);
        throw error;
      });
      target.acknowledged(response);
      if (target === conversation) remembered.session.set(target.sessionId());
      courier.resume();
      return response;
    });
  }

  /** A message's error shows beside it in the outbox. Any other command's shows in the store. */
  async function reporting(work: () => Promise<unknown>): Promise<void> {
    const box = outbox;
    try {
      await work();
    } catch (error) {
      // Not if it was cancelled by a reset: the new conversation starts clean.
      if (box === outbox) report(error);
      throw error;
    }
  }

  function send(text: string, requestId: string): Promise<void> {
    const box = outbox;
    const deliver = (): Promise<{ cursor: number }> =>
      command((fields) => {
        const sessionKey = fields.sessionId ? "" : conversation.key;
        return (stub, call) => stub.sendMessage({ ...fields, sessionKey, agent, text }, call);
      }, requestId);
    return box.post({ requestId, text }, async () => {
      const problem = excess("The message", text, limits.messageBytes);
      if (problem) throw new RangeError(problem);
      return deliver().catch((error) => {
        // The session has been forgotten, so the message begins a new one.
        if (box === outbox && isMissingSession(error) && !conversation.sessionId()) return deliver();
        throw error;
      });
    });
  }

  function decide(callId: string, approved: boolean, reason?: string): Promise<void> {
    return reporting(() =>
      command((fields) => (stub, call) => stub.decideApproval({ ...fields, callId, approved, reason }, call)),
    );
  }

  function setOpen(isOpen: boolean): void {
    remembered.open.set(isOpen || undefined);
    store.setState({ isOpen });
  }

  return {
    send: (text) => send(text, randomId()),
    async resend(requestId) {
      const message = outbox.pending(conversation).find((each) => each.requestId === requestId);
      if (message) await send(message.text, requestId);
    },
    discard: (requestId) => outbox.remove(requestId),
    sendAction: (widgetId, name, payload) =>
      reporting(() => {
        const action = { widgetId, name, payloadJson: JSON.stringify(payload) };
        return command((fields) => (stub, call) => stub.sendAction({ ...fields, ...action }, call));
      }),
    stop: () =>
      reporting(() => {
        commands.cancel(stopGraceMs);
        return command(
          ({ sessionId, requestId }) =>
            async (stub, call) =>
              sessionId ? stub.stopRun({ sessionId, requestId }, call) : { cursor: 0 },
        );
      }),
    approve: (callId) => decide(callId, true),
    deny: (callId, reason) => decide(callId, false, reason),
    loadOlder: () => reporting(() => conversation.loadOlder()),
    whenIdle: () =>
      new Promise((resolve) => {
        idleWaiters.add(resolve);
        publish();
      }),
    open: () => setOpen(true),
    close: () => setOpen(false),
    toggle: () => setOpen(!store.getState().isOpen),
    reset() {
      restore();
      outbox = createOutbox(publish);
      // A retry would go with the credentials of whoever signs in next.
      commands.cancel();
      switchTo(undefined);
      store.setState({ error: undefined });
    },
    connect() {
      const wake = (): void => conversation.wake();
      const listeners = [onWindow("online", wake), onWindow("visibilitychange", wake)];
      watchers++;
      restore();
      wake();
      return () => {
        if (listeners.length > 0) watchers--;
        for (const stopListening of listeners.splice(0)) stopListening();
        // StrictMode connects again at once, and should keep the same stream.
        queueMicrotask(wake);
      };
    },
    dispose() {
      disposal.abort();
      commands.cancel();
      conversation.leave(true);
      publish();
    },
    getStore: () => store,
    widgets,
    tools: {
      register: (tool: Registration["tool"], use?: unknown, availability?: ToolAvailability) =>
        registry.add({
          ...availability,
          tool,
          ...(tool.mode === "human" ? { renderer: use } : { handler: use as ToolHandler }),
        }),
      get: registry.get,
      subscribe: registry.subscribe,
      manifest: registry.manifest,
      revision: () => registry.manifest().revision,
      syncManifest: () =>
        reporting(() =>
          command(({ sessionId, manifest }) => async (stub, call) => {
            if (sessionId) await stub.updateManifest({ sessionId, clientId, manifest }, call);
            return { cursor: 0 };
          }),
        ),
      submitResult: (callId, outcome) =>
        reporting(() => {
          const result = { callId, ...outcomeFields(outcome) };
          return command((fields) => (stub, call) => stub.submitToolResult({ ...fields, ...result }, call));
        }),
    },
  };
}
