import type { ComponentType, ReactNode } from "react";
import type { ToolOutcome } from "../client/outcome.js";
import type { MessageItem, NoticeItem, ReasoningItem, SourceItem, ToolCallItem } from "../client/state.js";

export interface HeaderProps {
  title?: string;
  /** False in the inline and page layouts. */
  closable?: boolean;
  /** The button that shows the conversations, if there is one. */
  children?: ReactNode;
}

export interface ItemProps<Item> {
  item: Item;
  imageOrigins?: readonly string[];
}

export interface ToolCardProps {
  item: ToolCallItem;
  /** Given when the call waits for the person. A card must then show them, and all that they consent to. */
  buttons?: ReactNode;
  /** Controls for what is `editable`, while the call waits. Approve sends what they hold. */
  editor?: ReactNode;
}

export interface FormProps {
  /** A call that has a `form`, open or settled. */
  item: ToolCallItem;
  /** Resolves to whether the server took this answer. */
  settle(outcome: ToolOutcome): Promise<boolean>;
}

export interface AnswerActionsProps {
  /** The last message of an answer. */
  item: MessageItem;
  /** Whether this is the conversation's last answer, which can be made again with nothing else lost. */
  isLatest: boolean;
}

export interface CodeProps {
  code: string;
  language: string | undefined;
  /** More of the code may come. */
  streaming?: boolean;
}

export interface LinkProps {
  /** Relative to the page, as the model or the tool wrote it: "/orders/7", "?tab=2" or "#reviews". */
  href: string;
  title?: string;
  children?: ReactNode;
}

/** The parts that an app can replace. Those that take null can be left out. */
export interface ChatComponents {
  Header?: ComponentType<HeaderProps>;
  ThreadList?: ComponentType<{ onClose(): void }> | null;
  Suggestions?: ComponentType<{ suggestions: readonly string[] }>;
  UserMessage?: ComponentType<ItemProps<MessageItem>>;
  AssistantMessage?: ComponentType<ItemProps<MessageItem>>;
  Reasoning?: ComponentType<ItemProps<ReasoningItem>>;
  Source?: ComponentType<ItemProps<SourceItem>>;
  Notice?: ComponentType<ItemProps<NoticeItem>>;
  ToolCard?: ComponentType<ToolCardProps>;
  Form?: ComponentType<FormProps> | null;
  AnswerActions?: ComponentType<AnswerActionsProps> | null;
  CodeBlock?: ComponentType<CodeProps> | null;
  /** Draws what is inside a code block. By default, it is coloured by its language. */
  Highlighter?: ComponentType<CodeProps>;
  /** What to draw in place of a finished code block, by its language in lower case, such as `{ mermaid: Diagram }`. */
  fences?: Record<string, ComponentType<CodeProps>>;
  /** Draws relative links and sources, so that they go through the app's router. By default, an `<a>`. */
  Link?: ComponentType<LinkProps>;
  /** Takes a reader who has scrolled up back to the end. */
  JumpToEnd?: ComponentType | null;
}
