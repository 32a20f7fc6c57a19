export type { Mention } from "../contract/mention.js";
export type { FileProblem } from "../files/problems.js";
export type { HeadersSource } from "./api.js";
export type { ApproveOptions, Grant, RememberScope } from "./approvals.js";
export type { ChatErrorReason } from "./errors.js";
export type { Menu, MenuChoice, MenuQuery, Menus } from "./menus.js";
export type { ToolOutcome } from "./outcome.js";
export type { Memory, SharedStateHandle, SharedStateInfo } from "./shared-state-handle.js";
export type {
  ActionItem,
  Attachment,
  Cause,
  ChatItem,
  ChatState,
  ConnectionStatus,
  DraftFile,
  Feedback,
  Handoff,
  ItemStatus,
  MessageItem,
  NoticeItem,
  OutgoingMessage,
  ReasoningItem,
  RunStatus,
  SourceItem,
  Thread,
  ThreadPage,
  ToolCallItem,
  ToolCallStatus,
  WidgetItem,
} from "./state.js";
export type {
  PageManifest,
  PageWidget,
  Registration,
  ToolAvailability,
  ToolContext,
  ToolHandler,
  ToolOptions,
} from "./tool-registry.js";
export type {
  ChatOverlayClient,
  ChatOverlayOptions,
  ChatTools,
  PageToolCard,
  SendOptions,
  UploadOptions,
} from "./types.js";
