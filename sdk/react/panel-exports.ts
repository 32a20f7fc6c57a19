"use client";

// The parts of the panel, for an app that arranges or wraps them itself.
export { AnswerActions } from "./answer-actions.js";
export { Card, type CardProps } from "./card.js";
export { ChatComposer, type ChatComposerProps } from "./chat-composer.js";
export { ChatMessages, type ChatMessagesProps } from "./chat-messages.js";
export { ChatPanel, type ChatPanelProps } from "./chat-panel.js";
export { CodeBlock } from "./code-block.js";
export { CopyButton } from "./copy-button.js";
export { Disclosure } from "./disclosure.js";
export { Fields } from "./fields.js";
export { Form } from "./form.js";
export { GrantList } from "./grant-list.js";
export { HandoffLine, type HandoffLineProps } from "./handoff-line.js";
export { Header } from "./header.js";
export { AssistantMessage, Reasoning, Source } from "./item-view.js";
export { Markdown, type MarkdownProps } from "./markdown.js";
export { MemoryList } from "./memory-list.js";
export { Notice } from "./notice.js";
export { Suggestions } from "./suggestions.js";
export { ThreadList } from "./thread-list.js";
export { ToolCallOutlet } from "./tool-call-outlet.js";
export { ToolCard } from "./tool-card.js";
export { UserMessage } from "./user-message.js";
export { WidgetOutlet } from "./widget-outlet.js";
