"use client";

export { ChatError, canSendDraft, createChatOverlay } from "../client/index.js";
// What an app needs before the chat opens.
export type * from "../client/public-types.js";
export type { HumanToolProps, WidgetProps } from "../client/renderer-props.js";
export { Button, type ButtonProps } from "./button.js";
export { ChatBubble, type ChatBubbleProps } from "./chat-bubble.js";
export { ChatOverlay, type ChatOverlayProps } from "./chat-overlay.js";
export { ChatOverlayProvider, type ChatOverlayProviderProps } from "./chat-overlay-provider.js";
export { defineToolCard, type OwnToolCardProps } from "./define-tool-card.js";
export { defineWidget } from "./define-widget.js";
export { Icon, type IconName } from "./icon.js";
export { usePageContext } from "./page-context.js";
export { usePageControl } from "./page-control.js";
export type {
  AnswerActionsProps,
  ChatComponents,
  CodeProps,
  FormProps,
  HeaderProps,
  ItemProps,
  LinkProps,
  ToolCardProps,
} from "./parts.js";
export {
  useChatOverlay,
  useChatState,
  useStrings,
} from "./provider.js";
export { english, type Plural, type Strings, type StringsOverride } from "./strings.js";
export { type HumanToolRenderer, useFrontendTool, useHumanTool } from "./tool-hooks.js";
export { type SharedStateDetails, useSharedState } from "./use-shared-state.js";
