import type { StoreApi } from "zustand/vanilla";
import type { Mention } from "../contract/mention.js";
import type { JsonObject } from "../contract/schema.js";
import type { State } from "../contract/state.js";
import type { PageToolSpec, Tool } from "../contract/tool.js";
import type { HeadersSource } from "./api.js";
import type { ApproveOptions, GrantCommands } from "./approvals.js";
import type { ToolOutcome } from "./outcome.js";
import type { Memory, SharedStateHandle } from "./shared-state-handle.js";
import type { Attachment, ChatState, Feedback, ThreadPage } from "./state.js";
import type {
  PageManifest,
  PageWidget,
  Registration,
  ToolAvailability,
  ToolHandler,
  ToolOptions,
} from "./tool-registry.js";

export interface ChatOverlayOptions {
  /** Where the server is: its `prefix`, or a full URL. Defaults to the root of the page's origin. */
  basePrefix?: string;
  /** May be left out if the server has only one. */
  agent?: string;
  widgets?: readonly PageWidget[];
  /** Tools' own cards, from `defineToolCard`. */
  toolCards?: readonly PageToolCard[];
  /** Called for each request, so that a new token is used without reconnecting. */
  headers?: HeadersSource;
  /** As in `fetch`. */
  credentials?: "include" | "omit" | "same-origin";
  /** Opens this session instead of the remembered one. */
  sessionId?: string;
  /**
   * The key under which the browser keeps the conversation, drafts and unsent commands, or null for nowhere.
   * Defaults to a key made from `basePrefix` and `agent`: give two overlays for one agent a key each.
   */
  storageKey?: string | null;
}

/** What draws the calls of one tool. */
export interface PageToolCard {
  name: string;
  component: unknown;
}

export interface SendOptions {
  /** From `upload`, in the same conversation. */
  attachments?: readonly Attachment[];
  /** Up to 20, of 8 kB in all, each of which should stand in the text. The agent's functions and the model read them. */
  mentions?: readonly Mention[];
  /** Up to 4 kB of JSON for the agent's functions on the server. The model does not read it. */
  metadata?: JsonObject;
}

/** Every command resolves once the server has stored it. One that fails rejects with a ChatError, and says why in the store. */
export interface ChatOverlayClient extends DraftCommands, ThreadCommands, AttachmentCommands, GrantCommands {
  /**
   * If the line is down, this rejects after a few tries, but the message keeps its place in the outbox and goes when the
   * line is back.
   */
  send(text: string, options?: SendOptions): Promise<void>;
  /**
   * Sends a message in the outbox again. It is never doubled, even if the first try did arrive.
   * `id` is its request id, or the id of a call in `answering`. `text` takes the place of a failed message's own.
   */
  resend(id: string, changes?: { text?: string }): Promise<void>;
  /** Takes a message or an answer out of the outbox. */
  discard(id: string): void;
  sendAction(widgetId: number, name: string, payload?: unknown): Promise<void>;
  /** Ends the run that the user sees, and withdraws the messages that they have sent since it began. */
  stop(): Promise<void>;
  /**
   * Sends this text in place of a message of the user's and of all that came after it. It keeps the files, the metadata, and
   * the mentions that still stand in the text.
   */
  edit(itemId: number, text: string): Promise<void>;
  /** Takes a message or an action out of the queue. */
  removeQueued(itemId: number): Promise<void>;
  /** Ends a background or deferred call, or a reminder. */
  cancelCall(callId: string): Promise<void>;
  /** With no `feedback`, takes back what was given. */
  setFeedback(itemId: number, feedback?: Feedback): Promise<void>;
  /** Answers a turn again, in place of its answer and of all later turns. By default the latest, even if it failed. */
  regenerate(turnId?: number): Promise<void>;
  /**
   * Tells the model, from the next command on, what the user is looking at: any JSON value, or undefined for nothing.
   * Gives the function that takes back this value, and never a newer one.
   */
  setContext(name: string, value: unknown): () => void;
  /** One of the agent's shared states. The same name gives the same handle, which follows the current conversation. */
  state<Value>(state: State<Value>): SharedStateHandle<Value>;
  /** Takes back the model's edit in an item that has a `stateCall`, and keeps what has been written since. */
  undoStateCall(itemId: number): Promise<void>;
  /** What the agent remembers about the user. This and `clearMemory` reject on failure, and do not set `state.error`. */
  listMemories(): Promise<Memory[]>;
  clearMemory(name: string): Promise<void>;
  /** If the server refuses an edit, this rejects and the call still waits. */
  approve(callId: string, options?: ApproveOptions): Promise<void>;
  /** The model reads the reason. */
  deny(callId: string, reason?: string): Promise<void>;
  /** Stops the answer, and waits for a person to take over. The agent must have `handoffTool()`. */
  requestHandoff(): Promise<void>;
  /** Stops waiting for a person, and goes on with the model. */
  cancelHandoff(): Promise<void>;
  /**
   * Keeps `unread` and `threadsVersion` current while the client is connected and its page is visible, until the returned
   * function is called. The bubble and the list of conversations do this for you.
   */
  watchThreads(): () => void;
  /** As `watchThreads`, and says that the current conversation is on the screen, so that its news counts as read. */
  startReading(): () => void;
  loadOlder(): Promise<void>;
  /** Follows the conversation until the run has ended or waits for a person, or the connection is refused. */
  whenIdle(): Promise<ChatState>;
  open(): void;
  close(): void;
  toggle(): void;
  /** Starts a new conversation. Unsent messages still go to the previous one. */
  newConversation(): void;
  /** For a sign-out: starts a new conversation, and discards drafts and unsent messages. Deletes nothing on the server. */
  reset(): void;
  /**
   * Restores the remembered conversation and follows it, until the returned function is called.
   * `ChatOverlayProvider` does this for you.
   */
  connect(options?: { whenRendered?: WhenRendered }): () => void;
  /** Ends all connections, retries and running handlers, for good. */
  dispose(): void;
  getStore(): StoreApi<ChatState>;
  /** The option, or its default. A UI keeps what it remembers under this too. */
  readonly storageKey: string | null;
  readonly tools: ChatTools;
  readonly widgets: readonly PageWidget[];
  readonly toolCards: readonly PageToolCard[];
}

/**
 * For a framework's binding: resolves once all that the app has asked to draw is drawn, however long its router takes.
 * On a new page, that includes what is behind a fallback. `signal` aborts when the client stops waiting.
 */
export type WhenRendered = (wait: { isNewPage: boolean; signal: AbortSignal }) => Promise<void>;

/** The message that is being written. */
interface DraftCommands {
  /** A mention, of these or of those that the draft had, is kept for as long as it stands in the text. */
  setDraft(text: string, options?: Pick<SendOptions, "mentions">): void;
  /** Each begins to upload at once. */
  addFiles(files: Iterable<File>): void;
  removeFile(id: string): void;
  retryFile(id: string): void;
  /** Sends the draft with its mentions and files, and clears them. Does nothing unless `canSendDraft` holds. */
  sendDraft(options?: Pick<SendOptions, "metadata">): Promise<void>;
}

/** The user's conversations with the agent. These reject on failure, and do not set `state.error`. */
export interface ThreadCommands {
  listThreads(pageToken?: string): Promise<ThreadPage>;
  /** Those whose messages or title have all of these words. An empty query finds all. */
  searchThreads(query: string, pageToken?: string): Promise<ThreadPage>;
  /** Makes this the current conversation. Unsent commands still go to the previous one. */
  openThread(sessionId: string): Promise<void>;
  renameThread(sessionId: string, title: string): Promise<void>;
  /** If it is the current conversation, a new one begins. */
  deleteThread(sessionId: string): Promise<void>;
}

export interface UploadOptions {
  signal?: AbortSignal;
  /** Told what share of the bytes has been sent, from 0 to 1. Only a browser can tell. */
  onProgress?(share: number): void;
}

/** These hold up no command. They reject on failure, and do not set `state.error`. */
export interface AttachmentCommands {
  /**
   * Stores a file for `send`. A browser scales a photo first, and a Word or Excel file is stored as its text. Gives up if
   * the current conversation is left meanwhile.
   */
  upload(file: File, options?: UploadOptions): Promise<Attachment>;
  /** Anything but an image has a type that a browser only saves, so the blob is safe to link to. */
  readAttachment(attachment: Attachment): Promise<Blob>;
}

export interface ChatTools {
  /** Gives the function that removes this registration, and never a newer one. */
  register<Input = JsonObject, Output = unknown>(
    tool: Tool<Input, Output, "frontend"> | (PageToolSpec<Input> & { kind?: undefined }),
    handler: ToolHandler<Input, NoInfer<Output>>,
    options?: ToolOptions<NoInfer<Input>>,
  ): () => void;
  /** Says that the page can ask this question. Answer it with `submitResult`. `renderer` is kept for your UI. */
  register(
    tool: Tool<unknown, unknown, "human"> | (PageToolSpec & { kind?: undefined; mode: "human" }),
    renderer?: unknown,
    options?: ToolAvailability,
  ): () => void;
  get(name: string): Registration | undefined;
  /** Calls `listener` when a tool is registered or removed. Gives the function that stops that. */
  subscribe(listener: () => void): () => void;
  manifest(): PageManifest;
  revision(): number;
  /** Sends the manifest now. Messages, results and decisions carry it anyway. */
  syncManifest(): Promise<void>;
  /** Answers a human tool, or any other call that nobody has claimed. */
  submitResult(callId: string, outcome: ToolOutcome): Promise<void>;
}
