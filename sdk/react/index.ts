"use client";

export { createChatOverlay } from "../client/index.js";
export type * from "../client/public-types.js";
export { ChatBubble, type ChatBubbleProps } from "./chat-bubble.js";
export { ChatComposer, type ChatComposerProps } from "./chat-composer.js";
export { ChatMessages, type ChatMessagesProps } from "./chat-messages.js";
export { ChatOverlay, type ChatOverlayProps } from "./chat-overlay.js";
export { ChatPanel, type ChatPanelProps } from "./chat-panel.js";
export { defineWidget, type WidgetProps } from "./define-widget.js";
export { Markdown, type MarkdownProps } from "./markdown.js";
export {
  ChatOverlayProvider,
  type ChatOverlayProviderProps,
  useChatOverlay,
  useChatState,
  useStrings,
} from "./provider.js";
export { english, type Strings, type StringsOverride } from "./strings.js";
export { ToolCallOutlet } from "./tool-call-outlet.js";
export { type HumanToolProps, type HumanToolRenderer, useFrontendTool, useHumanTool } from "./tool-hooks.js";
export { turkish } from "./turkish.js";
export { WidgetOutlet } from "./widget-outlet.js";
