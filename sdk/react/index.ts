"use client";

export type * from "../client/public-types.js";
export { createChatOverlay } from "../light/binary.js";
export { AnswerActions } from "./answer-actions.js";
export { ChatBubble, type ChatBubbleProps } from "./chat-bubble.js";
export { ChatComposer, type ChatComposerProps } from "./chat-composer.js";
export { ChatMessages, type ChatMessagesProps } from "./chat-messages.js";
export { ChatOverlay, type ChatOverlayProps } from "./chat-overlay.js";
export { ChatOverlayProvider, type ChatOverlayProviderProps } from "./chat-overlay-provider.js";
export { ChatPanel, type ChatPanelProps } from "./chat-panel.js";
export { CodeBlock } from "./code-block.js";
export { defineWidget, type WidgetProps } from "./define-widget.js";
export { Form } from "./form.js";
export { Header } from "./header.js";
export { AssistantMessage, Notice, Reasoning, Source } from "./item-view.js";
export { Markdown, type MarkdownProps } from "./markdown.js";
export { ThreadList } from "./on-demand.js";
export { usePageContext } from "./page-context.js";
export type {
  AnswerActionsProps,
  ChatComponents,
  CodeProps,
  FormProps,
  HeaderProps,
  ItemProps,
  ToolCardProps,
} from "./parts.js";
export {
  useChatOverlay,
  useChatState,
  useStrings,
} from "./provider.js";
export { english, type Strings, type StringsOverride } from "./strings.js";
export { Suggestions } from "./suggestions.js";
export { ToolCallOutlet } from "./tool-call-outlet.js";
export { ToolCard } from "./tool-card.js";
export { type HumanToolProps, type HumanToolRenderer, useFrontendTool, useHumanTool } from "./tool-hooks.js";
export { turkish } from "./turkish.js";
export { UserMessage } from "./user-message.js";
export { WidgetOutlet } from "./widget-outlet.js";
