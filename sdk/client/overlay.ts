import * as limits from "../contract/limits.js";
import { excess } from "../contract/text-size.js";
import { type Api, type Call, createApi, type SessionStub } from "./api.js";
import { attachmentCommands } from "./attachments.js";
import { noFailure } from "./cause.js";
import { type Chat, createChat } from "./chat.js";
import { graceMs } from "./command-queue.js";
import { createLifetime } from "./lifetime.js";
import { outcomeFields } from "./outcome.js";
import { onWindow, randomId, sleep } from "./platform.js";
import { revisionCommands } from "./revisions.js";
import type { ChatState, OutgoingMessage } from "./state.js";
import { createSlot } from "./storage.js";
import { threadCommands } from "./threads.js";
import {
  createToolRegistry,
  type Registration,
  type ToolAvailability,
  type ToolHandler,
  type ToolRegistry,
} from "./tool-registry.js";
import type { BasicClient, ChatOverlayClient, ChatOverlayOptions } from "./types.js";

/** Builds the public client on any stub. It does no I/O until `connect` or a command is called. */
export function createOverlayOnStub(
  stub: SessionStub,
  options: ChatOverlayOptions = {},
  registry = createToolRegistry(options.widgets),
): ChatOverlayClient {
  if (options.headers && typeof options.headers !== "function") {
    throw new TypeError("`headers` must be a function that gives them.");
  }
  const [client, chat, api] = createBasicClient(stub, options, registry);
  return Object.assign(
    client,
    revisionCommands(chat),
    threadCommands(chat, api, options.agent),
    attachmentCommands(chat, api, options.agent),
  );
}

/** As much as the embed has, and what the rest is built on. Clients that follow one another can share a `registry`. */
function createBasicClient(
  stub: SessionStub,
  options: ChatOverlayOptions,
  registry: ToolRegistry,
): [BasicClient, Chat, Api] {
  const { basePrefix = "", agent, headers, sessionId } = options;
  const { storageKey = `sidecall:${basePrefix}:${agent ?? ""}` } = options;
  const lifetime = createLifetime();
  const api = createApi(stub, basePrefix, headers, lifetime);
  const chat = createChat({ api, lifetime, registry, agent, sessionId, storageKey, isWatched: () => watchers > 0 });
  const { store, commands, outbox, command, reporting, perform } = chat;
  const wasOpen = createSlot<true>(storageKey, "open");
  let watchers = 0;
  /** Whether Stop came after the last message. */
  let hasStopped = false;

  /** Its error shows beside it in the outbox, where any other command's shows in the store. */
  function send({ requestId, text, attachments }: OutgoingMessage): Promise<void> {
    chat.restore();
    hasStopped = false;
    const attachmentIds = attachments?.map(({ id }) => id);
    return outbox.post({ requestId, text, attachments }, async () => {
      const problem = excess("The message", text, limits.messageBytes);
      if (problem) throw new RangeError(problem);
      return command(
        (fields) => (stub, call) => stub.sendMessage({ ...fields, agent, text, attachmentIds }, call),
        requestId,
      );
    });
  }

  /** It takes its turn, since a message on its way may yet start a run. If that turn is slow to come, it goes ahead too. */
  function stop(): Promise<unknown> {
    const stopRun = (sessionId?: string): Call<{ cursor: number }> => {
      const requestId = randomId();
      return async (stub, call) => (sessionId ? stub.stopRun({ sessionId, requestId }, call) : { cursor: 0 });
    };
    const target = chat.conversation();
    const ahead = new AbortController();
    const early = lifetime.run(async (signal) => {
      await sleep(graceMs, signal);
      return api.retrying(stopRun(target.sessionId()), signal);
    }, ahead);
    early.catch(() => {});
    hasStopped = true;
    commands.cancelSoon(true);
    return command(({ sessionId }) => {
      ahead.abort();
      return stopRun(sessionId);
    }).catch((error) => {
      if (ahead.signal.aborted) throw error;
      // A reset or a later Stop has taken its turn away.
      return early;
    });
  }

  function syncManifest(): Promise<void> {
    return reporting(() =>
      command((fields) => async (stub, call) => {
        if (fields.sessionId) await stub.updateManifest(fields, call);
        return { cursor: 0 };
      }),
    );
  }

  function decide(callId: string, approved: boolean, reason?: string): Promise<void> {
    return perform("decideApproval", { callId, approved, reason });
  }

  function setOpen(isOpen: boolean): void {
    wasOpen.set(isOpen || undefined);
    store.setState({ isOpen });
  }

  function watch(): () => void {
    const wake = (): void => chat.conversation().wake();
    // Each watcher has functions of its own, since a window keeps only one copy of a listener.
    const listeners = [onWindow("online", () => onOnline().catch(() => {})), onWindow("visibilitychange", wake)];
    watchers++;
    chat.restore();
    wake();
    return () => {
      if (listeners.length > 0) watchers--;
      for (const stopListening of listeners.splice(0)) stopListening();
      // StrictMode connects again at once, and should keep the same stream.
      queueMicrotask(wake);
    };
  }

  async function onOnline(): Promise<void> {
    store.setState(noFailure);
    chat.conversation().wake();
    // Those with no cause were refused, or given up.
    const failed = (): OutgoingMessage[] => outbox.pending().filter((message) => message.cause);
    if (hasStopped || !failed()[0] || !chat.conversation().sessionId()) return;
    // Someone else may have signed in meanwhile. If so, this finds the session missing, which drops the messages.
    await syncManifest();
    await Promise.all(failed().map(send));
  }

  function isIdle({ connection }: ChatState): boolean {
    if (lifetime.hasEnded()) return true;
    return commands.isEmpty() && (connection === "refused" || !chat.conversation().isBusy());
  }

  const client: BasicClient = {
    send: (text, more) => send({ ...more, requestId: randomId(), text }),
    async resend(requestId) {
      const message = outbox.pending().find((each) => each.requestId === requestId);
      if (message) await send(message);
    },
    discard: outbox.remove,
    sendAction: (widgetId, name, payload) =>
      reporting(() => {
        const action = { widgetId, name, payloadJson: JSON.stringify(payload) };
        return command((fields) => (stub, call) => stub.sendAction({ ...fields, ...action }, call));
      }),
    stop: () => reporting(stop),
    regenerate: (turnId) => perform("regenerate", { turnId }),
    approve: (callId) => decide(callId, true),
    deny: (callId, reason) => decide(callId, false, reason),
    loadOlder: () => reporting(() => chat.conversation().loadOlder()),
    open: () => setOpen(true),
    close: () => setOpen(false),
    toggle: () => setOpen(!store.getState().isOpen),
    reset: chat.reset,
    connect() {
      if (wasOpen.get()) store.setState({ isOpen: true });
      return watch();
    },
    dispose() {
      lifetime.end();
      chat.conversation().leave();
      chat.publish();
    },
    getStore: () => store,
    get widgets() {
      return registry.widgets();
    },
    tools: {
      get: registry.get,
      subscribe: registry.subscribe,
      syncManifest,
      submitResult: (callId, outcome) =>
        reporting(() => {
          const result = { callId, ...outcomeFields(outcome) };
          return command((fields) => (stub, call) => stub.submitToolResult({ ...fields, ...result }, call));
        }),
      // The embed ends here.
      register: (tool: Registration["tool"], use?: unknown, availability?: ToolAvailability) =>
        registry.add({
          ...availability,
          tool,
          ...(tool.mode === "human" ? { renderer: use } : { handler: use as ToolHandler }),
        }),
      manifest: registry.manifest,
      revision: () => registry.manifest().revision,
    },
    // The embed ends here.
    setContext: registry.setContext,
    storageKey,
    whenIdle() {
      const stopWatching = watch();
      return chat.until(isIdle).finally(stopWatching);
    },
  };
  return [client, chat, api];
}
