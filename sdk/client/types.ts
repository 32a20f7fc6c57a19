import type { StoreApi } from "zustand/vanilla";
import type { JsonObject } from "../contract/schema.js";
import type { PageToolSpec, Tool } from "../contract/tool.js";
import type { HeadersSource } from "./api.js";
import type { AttachmentCommands } from "./attachments.js";
import type { ToolOutcome } from "./outcome.js";
import type { RevisionCommands } from "./revisions.js";
import type { Attachment, ChatState } from "./state.js";
import type { ThreadCommands } from "./threads.js";
import type { PageManifest, Registration, ToolAvailability, ToolHandler } from "./tool-registry.js";

/** A widget that the page can show. A widget's schema is enough; `defineWidget` adds a React component. */
export interface PageWidget {
  name: string;
  component?: unknown;
}

export interface ChatOverlayOptions {
  /** Where the server is: its `prefix`, or a full URL. Defaults to the root of the page's origin. */
  basePrefix?: string;
  /** May be left out if the server has only one. */
  agent?: string;
  widgets?: readonly PageWidget[];
  /** Called for each request, so that a new token is used without reconnecting. */
  headers?: HeadersSource;
  /** As in `fetch`. */
  credentials?: "include" | "omit" | "same-origin";
  /** Opens this session instead of the remembered one. */
  sessionId?: string;
  /**
   * Where in localStorage the session and the panel's state are remembered, or null for nowhere.
   * Defaults to a key made from `basePrefix` and `agent`: give two overlays for one agent a key each.
   */
  storageKey?: string | null;
}

/** Every command resolves once the server has stored it. One that fails rejects, and says why in the store. */
export interface ChatOverlayClient extends BasicClient, RevisionCommands, ThreadCommands, AttachmentCommands {}

export interface BasicClient {
  /** `attachments` come from `upload`, in the same conversation. */
  send(text: string, options?: { attachments?: readonly Attachment[] }): Promise<void>;
  /** Sends a message in the outbox again. It is never doubled, even if the first try did arrive. */
  resend(requestId: string): Promise<void>;
  /** Takes a message that failed out of the outbox. */
  discard(requestId: string): void;
  sendAction(widgetId: number, name: string, payload?: unknown): Promise<void>;
  stop(): Promise<void>;
  /** Answers a turn again, in place of its answer and of all later turns. By default the latest, even if it failed. */
  regenerate(turnId?: number): Promise<void>;
  /**
   * Tells the model, from the next command on, what the user is looking at: any JSON value, or undefined for nothing.
   * Gives the function that takes back this value, and never a newer one.
   */
  setContext(name: string, value: unknown): () => void;
  approve(callId: string): Promise<void>;
  deny(callId: string, reason?: string): Promise<void>;
  loadOlder(): Promise<void>;
  /** Follows the conversation until the run has ended or waits for a person, or the connection is refused. */
  whenIdle(): Promise<ChatState>;
  open(): void;
  close(): void;
  toggle(): void;
  /** Starts a new conversation. Deletes nothing, but gives up commands that have not got through. */
  reset(): void;
  /**
   * Restores the remembered conversation and follows it, until the returned function is called.
   * `ChatOverlayProvider` does this for you.
   */
  connect(): () => void;
  /** Ends all connections, retries and running handlers, for good. */
  dispose(): void;
  getStore(): StoreApi<ChatState>;
  /** The option, or its default. A UI keeps what it remembers under this too. */
  readonly storageKey: string | null;
  readonly tools: ChatTools;
  readonly widgets: readonly PageWidget[];
}

export interface ChatTools {
  /** Gives the function that removes this registration, and never a newer one. */
  register<Input = JsonObject, Output = unknown>(
    tool: Tool<Input, Output, "frontend"> | (PageToolSpec<Input> & { kind?: undefined }),
    handler: ToolHandler<Input, NoInfer<Output>>,
    options?: ToolAvailability,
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
