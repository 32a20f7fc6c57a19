import { createConnectStub } from "./connect-stub.js";
import { createOverlayOnStub } from "./overlay.js";
import type { ChatOverlayClient, ChatOverlayOptions } from "./types.js";

/** Creates the client. It does no I/O until it is used, so it is safe at module level and in server rendering. */
export function createChatOverlay(options: ChatOverlayOptions = {}): ChatOverlayClient {
  return createOverlayOnStub(createConnectStub(options.basePrefix ?? "", options.credentials), options);
}

export type { HeadersSource } from "./api.js";
export type { ToolOutcome } from "./outcome.js";
export type {
  ActionItem,
  ChatItem,
  ChatState,
  ConnectionStatus,
  ItemStatus,
  MessageItem,
  NoticeItem,
  OutgoingMessage,
  ReasoningItem,
  RunStatus,
  ToolCallItem,
  ToolCallStatus,
  WidgetItem,
} from "./state.js";
export type { PageManifest, Registration, ToolAvailability, ToolContext, ToolHandler } from "./tool-registry.js";
export type { ChatOverlayClient, ChatOverlayOptions, ChatTools, PageWidget } from "./types.js";
