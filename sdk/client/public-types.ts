export type { HeadersSource } from "./api.js";
export type { Cause } from "./cause.js";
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
