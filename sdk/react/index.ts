"use client";

export type {
  ActionItem,
  ChatItem,
  ChatOverlayClient,
  ChatOverlayOptions,
  ChatState,
  ChatTools,
  ConnectionStatus,
  HeadersSource,
  ItemStatus,
  MessageItem,
  NoticeItem,
  OutgoingMessage,
  PageManifest,
  PageWidget,
  ReasoningItem,
  Registration,
  RunStatus,
  ToolAvailability,
  ToolCallItem,
  ToolCallStatus,
  ToolContext,
  ToolHandler,
  ToolOutcome,
  WidgetItem,
} from "../client/index.js";
export { createChatOverlay } from "../client/index.js";
export { ChatBubble, type ChatBubbleProps } from "./chat-bubble.js";
export { ChatComposer, type ChatComposerProps } from "./chat-composer.js";
export { ChatMessages, type ChatMessagesProps } from "./chat-messages.js";
export { ChatOverlay, type ChatOverlayProps } from "./chat-overlay.js";
export { ChatPanel, type ChatPanelProps } from "./chat-panel.js";
export { defineWidget, type WidgetProps } from "./define-widget.js";
export { Markdown, type MarkdownProps } from "./markdown.js";
export { ChatOverlayProvider, type ChatOverlayProviderProps, useChatOverlay, useChatState } from "./provider.js";
export { ToolCallOutlet } from "./tool-call-outlet.js";
export { type HumanToolProps, type HumanToolRenderer, useFrontendTool, useHumanTool } from "./tool-hooks.js";
export { WidgetOutlet } from "./widget-outlet.js";
