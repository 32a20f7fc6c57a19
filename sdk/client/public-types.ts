export type { HeadersSource } from "./api.js";
export type { UploadOptions } from "./attachments.js";
export type { Cause } from "./cause.js";
export type { ToolOutcome } from "./outcome.js";
export type {
  ActionItem,
  Attachment,
  ChatItem,
  ChatState,
  ConnectionStatus,
  Feedback,
  ItemStatus,
  MessageItem,
  NoticeItem,
  OutgoingMessage,
  ReasoningItem,
  RunStatus,
  SourceItem,
  ToolCallItem,
  ToolCallStatus,
  WidgetItem,
} from "./state.js";
export type { Thread, ThreadPage } from "./threads.js";
export type { PageManifest, Registration, ToolAvailability, ToolContext, ToolHandler } from "./tool-registry.js";
export type { ChatOverlayClient, ChatOverlayOptions, ChatTools, PageWidget } from "./types.js";
