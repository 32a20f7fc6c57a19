import * as limits from "../contract/limits.js";
import { mentionToWire } from "../contract/mention.js";
import { disposed, type Link, type RequestOf } from "./api.js";
import { answeredCall, type Command } from "./commands.js";
import { type Core, createCore } from "./core.js";
import { canSendDraft } from "./drafts.js";
import { type ChatError, lengthError } from "./errors.js";
import { approvalFields, grantCommands } from "./grants.js";
import { followInputs } from "./input-previews.js";
import { mentionsIn } from "./mentions.js";
import type { Entry } from "./outbox.js";
import { outcomeFields } from "./outcome.js";
import { followPage } from "./page-events.js";
import { locationNow } from "./scope.js";
import { createSharedStates } from "./shared-states.js";
import type { ChatState, MessageItem } from "./state.js";
import { stop } from "./stop.js";
import { createSlot } from "./storage.js";
import { threadCommands } from "./threads.js";
import { createToolRegistry, type Registration, type ToolHandler, type ToolOptions } from "./tool-registry.js";
import type { ChatOverlayClient, ChatOverlayOptions, SendOptions } from "./types.js";
import { wireRatings } from "./view.js";

/**
 * Builds the public client on any link. It does no I/O until `connect` or a command is called.
 * Clients that follow one another in a page can share a `registry`.
 */
export function createOverlay(
  link: Link,
  options: ChatOverlayOptions = {},
  registry = createToolRegistry(options.widgets),
): ChatOverlayClient {
  if (options.headers && typeof options.headers !== "function") {
    throw new TypeError("`headers` must be a function that gives them.");
  }
  const { basePrefix = "", agent, storageKey = `sidecall:${basePrefix}:${agent ?? ""}` } = options;
  const core: Core = createCore(link, {
    ...options,
    storageKey,
    registry,
    isWatched: () => watchers.size > 0,
    saveStates: () => states.save(),
  });
  const states = createSharedStates({ core, agent, storageKey }, watch);
  const { store, user, outbox, files } = core;
  const wasOpen = createSlot<true>(storageKey, "open");
  const watchers = new Set<object>();
  /** What the client listens to from its first use on. A route with no chat must not miss a sign-out. */
  let listeners: (() => void)[] | undefined;
  let isDisposed = false;

  function listen(): void {
    if (!isDisposed)
      listeners ??= [followPage(core, restorePanel), registry.subscribe(offerNewTools), followInputs(core, registry)];
  }

  /** An input's error shows beside it in the outbox. */
  function input(command: Command): Promise<void> {
    listen();
    const sent = core.add(command);
    const problem = !isDisposed && lengthErrorOf(command);
    if (problem) outbox.fail(outbox.entries().at(-1) as Entry, problem);
    return sent;
  }

  /** Any other command's shows in the store. */
  function perform(command: () => Command): Promise<void> {
    return core.reporting(async () => input(command()));
  }

  function send(text: string, { attachments, mentions, metadata }: SendOptions = {}): Promise<void> {
    return input({
      method: "sendMessage",
      fields: {
        text,
        attachmentIds: attachments?.map(({ id }) => id),
        mentions: mentions?.map(mentionToWire),
        metadataJson: JSON.stringify(metadata),
      },
      attachments,
    });
  }

  function setDraft(draft: string, { mentions }: SendOptions = {}): void {
    core.start();
    // A draft is stored for its author, whom the server must name.
    if (!user.tag() && watchers.size > 0 && draft && !store.getState().draft) void user.confirm();
    core.drafts.set(core.conversation(), draft, mentions);
    store.setState(core.drafts.of(core.conversation()));
  }

  function decision(fields: RequestOf<"decideApproval">): Command {
    return { method: "decideApproval", fields: { ...fields, location: locationNow() } };
  }

  function syncManifest(): Promise<void> {
    return perform(() => ({ method: "updateManifest", fields: {} }));
  }

  /** What registers during this client's run is offered from the model's next step. */
  function offerNewTools(): void {
    const { run } = core.conversation().timeline();
    const isActive = ["running", "waiting"].includes(store.getState().run);
    const isComing = outbox
      .entries()
      .some(({ command, status }) => command.method === "updateManifest" && status === "sending");
    if (isActive && core.isOurs(run?.clientId) && !isComing && registry.hasUnsentNames()) {
      outbox.add({ method: "updateManifest", fields: {} }, core.conversation().bookmark).catch(() => {});
    }
  }

  function setOpen(isOpen: boolean): void {
    wasOpen.set(isOpen || undefined);
    // In a single-page app, someone else may have signed in while the panel was closed.
    if (isOpen && !store.getState().isOpen && watchers.size > 0) void user.confirm();
    store.setState({ isOpen });
  }

  function restorePanel(): void {
    store.setState({ isOpen: wasOpen.get() === true });
  }

  function watch(): () => void {
    const watcher = {};
    watchers.add(watcher);
    listen();
    core.start();
    core.wake();
    core.publishNow();
    return () => {
      watchers.delete(watcher);
      // StrictMode connects again at once, and should keep the same stream.
      queueMicrotask(() => core.conversation().adjust());
    };
  }

  function isIdle({ connection }: ChatState): boolean {
    const isSending = outbox
      .entries()
      .some(({ status, conversation }) => status === "sending" && core.isCurrent(conversation));
    return isDisposed || (!isSending && (connection === "refused" || !core.conversation().isBusy()));
  }

  function entryOf(id: string): Entry | undefined {
    return outbox.entries().find(({ requestId, command }) => requestId === id || answeredCall(command) === id);
  }

  return {
    ...threadCommands(core, agent),
    ...grantCommands(core, agent),
    ...core.attachments,
    send,
    async resend(id, { text } = {}) {
      const entry = entryOf(id);
      if (!entry) return;
      const { command, status } = entry;
      if (text === undefined || command.method !== "sendMessage" || status !== "failed") return core.resend(entry);
      const written = store.getState().outbox.find(({ requestId }) => requestId === id);
      const mentions = mentionsIn(text, written?.mentions).map(mentionToWire);
      outbox.remove(entry);
      await input({ ...command, fields: { ...command.fields, text, mentions } });
    },
    discard(id) {
      const entry = entryOf(id);
      if (entry) outbox.remove(entry);
    },
    setDraft,
    addFiles: files.add,
    removeFile: files.remove,
    retryFile: files.retry,
    async sendDraft(options) {
      const state = store.getState();
      if (!canSendDraft(state)) return;
      const attachments = state.files.flatMap(({ attachment }) => attachment ?? []);
      const sent = send(state.draft.trim(), {
        metadata: options?.metadata,
        ...(attachments.length > 0 && { attachments }),
        ...(state.mentions.length > 0 && { mentions: state.mentions }),
      });
      files.clear();
      setDraft("");
      await sent;
    },
    sendAction: async (widgetId, name, payload) =>
      input({ method: "sendAction", fields: { widgetId, name, payloadJson: JSON.stringify(payload) } }),
    stop: () => core.reporting(() => (isDisposed ? Promise.reject(disposed()) : stop(core))),
    regenerate: (turnId) => perform(() => ({ method: "regenerate", fields: { turnId } })),
    edit(replacesItemId, text) {
      const item = store.getState().items.find(({ id }) => id === replacesItemId) as MessageItem | undefined;
      const attachmentIds = item?.attachments?.map(({ id }) => id);
      const mentions = mentionsIn(text, item?.mentions).map(mentionToWire);
      return perform(() => ({ method: "sendMessage", fields: { text, attachmentIds, mentions, replacesItemId } }));
    },
    requestHandoff: () => perform(() => ({ method: "requestHandoff", fields: {} })),
    cancelHandoff: () => perform(() => ({ method: "cancelHandoff", fields: {} })),
    watchThreads: () => core.unread.use(false),
    startReading: () => core.unread.use(true),
    removeQueued: (itemId) => perform(() => ({ method: "removeQueued", fields: { itemId } })),
    cancelCall: (callId) => perform(() => ({ method: "cancelCall", fields: { callId } })),
    setFeedback(itemId, given) {
      const feedback = given && { ...given, rating: wireRatings[given.rating] };
      return perform(() => ({ method: "setFeedback", fields: { itemId, feedback } }));
    },
    approve: (callId, how) => perform(() => decision({ callId, approved: true, ...approvalFields(how) })),
    deny: (callId, reason) => perform(() => decision({ callId, approved: false, reason })),
    loadOlder: () => core.reporting(() => core.conversation().loadOlder()),
    setContext: registry.setContext,
    state: states.handleOf,
    listMemories: states.listMemories,
    clearMemory: states.clearMemory,
    undoStateCall: (itemId) => perform(() => ({ method: "undoStateCall", fields: { itemId } })),
    open: () => setOpen(true),
    close: () => setOpen(false),
    toggle: () => setOpen(!store.getState().isOpen),
    newConversation: () => core.open(),
    reset: core.reset,
    connect({ whenRendered } = {}) {
      if (isDisposed) return () => {};
      if (wasOpen.get()) restorePanel();
      const stops = [watch(), ...(whenRendered ? [core.navigation.addRenderer(whenRendered)] : [])];
      void user.confirm();
      return () => {
        for (const each of stops) each();
      };
    },
    whenIdle() {
      const stopWatching = watch();
      return core.until(isIdle).finally(() =>
        states
          .save()
          .catch(() => {})
          .then(stopWatching),
      );
    },
    dispose() {
      isDisposed = true;
      for (const stopListening of listeners?.splice(0) ?? []) stopListening();
      states.dispose();
      core.dispose();
    },
    getStore: () => store,
    storageKey,
    toolCards: options.toolCards ?? [],
    get widgets() {
      return registry.widgets();
    },
    tools: {
      register: (tool: Registration["tool"], use?: unknown, toolOptions?: ToolOptions) =>
        registry.add({
          ...toolOptions,
          tool,
          ...(tool.mode === "human" ? { renderer: use } : { handler: use as ToolHandler }),
        }),
      get: registry.get,
      subscribe: registry.subscribe,
      manifest: registry.manifest,
      revision: () => registry.manifest().revision,
      syncManifest,
      submitResult: (callId, outcome) =>
        perform(() => ({ method: "submitToolResult", fields: { callId, ...outcomeFields(outcome) } })),
    },
  };
}

/** The server would refuse it too, but only after the upload, and without saying how much must go. */
function lengthErrorOf({ method, fields }: Command): ChatError | undefined {
  if (method === "sendMessage") return lengthError("The message", fields.text ?? "", limits.messageBytes);
  if (method === "setFeedback") return lengthError("The comment", fields.feedback?.comment ?? "", limits.reasonBytes);
}
