import { type ComponentType, memo, type ReactNode, useContext } from "react";
import type { ActionItem, ChatItem, MessageItem, ReasoningItem, SourceItem } from "../client/state.js";
import { sendAgain, wasSentAgain } from "../client/withdrawn.js";
import { siteOf } from "../markdown/urls.js";
import { Action } from "./action.js";
import { AttachmentList } from "./attachment-list.js";
import { Button } from "./button.js";
import type { CitingMessage, NumberedSource } from "./citations.js";
import { Disclosure } from "./disclosure.js";
import { handFocusOn } from "./focus.js";
import { SafeLink } from "./link.js";
import { Markdown } from "./markdown.js";
import { SourcesContext } from "./marks.js";
import { Notice } from "./notice.js";
import type { ItemProps } from "./parts.js";
import { unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { ToolCallOutlet } from "./tool-call-outlet.js";
import { ReadOnlyContext, usePart } from "./use-part.js";
import { UserMessage } from "./user-message.js";
import { WidgetOutlet } from "./widget-outlet.js";

/** One entry of the conversation. */
export const ItemView = memo(function ItemView(props: ItemProps<ChatItem>): ReactNode {
  const { item } = props;
  const strings = useStrings();
  const status = "status" in item ? item.status : "complete";
  const note = strings.itemStatus[status];
  const kind = item.type === "message" ? item.role : item.type;
  const Content = {
    user: usePart("UserMessage", UserMessage),
    assistant: usePart("AssistantMessage", AssistantMessage),
    reasoning: usePart("Reasoning", Reasoning),
    source: usePart("Source", Source),
    notice: usePart("Notice", Notice),
    tool: ToolCallOutlet,
    widget: WidgetOutlet,
    action: Action,
  }[kind] as ComponentType<ItemProps<ChatItem>>;
  if (kind !== "user" && "text" in item && !item.text && !("attachments" in item)) return null;
  return (
    // While it is busy, a screen reader waits instead of speaking each word as it comes.
    <div className="sc-item" data-kind={kind} data-state={status} aria-busy={status === "streaming"}>
      {item.type === "message" && item.operator && (
        <div className="sc-operator">
          <bdi>{item.operator}</bdi>
        </div>
      )}
      <Content {...props} />
      {note && <div className="sc-meta">{note}</div>}
      {status === "withdrawn" && (item.type === "message" || item.type === "action") && <SendAgain item={item} />}
    </div>
  );
});

export function AssistantMessage({ item, imageOrigins }: ItemProps<MessageItem | ReasoningItem>): ReactNode {
  const readOnly = useContext(ReadOnlyContext);
  const { markedText = item.text, sources } = item as CitingMessage;
  return (
    <SourcesContext.Provider value={sources}>
      {item.text && <Markdown text={markedText} streaming={item.status === "streaming"} imageOrigins={imageOrigins} />}
      {item.type === "message" && item.attachments && (
        <AttachmentList attachments={item.attachments} disabled={readOnly} />
      )}
    </SourcesContext.Provider>
  );
}

export function Reasoning(props: ItemProps<ReasoningItem>): ReactNode {
  const strings = useStrings();
  return (
    <Disclosure summary={props.item.status === "streaming" ? strings.thinking : strings.reasoning}>
      {() => <AssistantMessage {...props} />}
    </Disclosure>
  );
}

/** A title can say anything, so the site that it leads to is shown too. */
export function Source({ item }: ItemProps<SourceItem>): ReactNode {
  const { url, title, number } = item as NumberedSource;
  return (
    <div className="sc-source" dir="auto" data-number={number}>
      <SafeLink url={url}>
        {title} <span className="sc-meta">{siteOf(url) ?? (title ? "" : url)}</span>
      </SafeLink>
    </div>
  );
}

function SendAgain({ item }: ItemProps<MessageItem | ActionItem>): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const isSent = useChatState((state) => wasSentAgain(state, item));
  const readOnly = useContext(ReadOnlyContext);
  if (isSent || readOnly) return null;
  return (
    <Button
      label={strings.sendAgain}
      onClick={(event) => {
        handFocusOn(event.currentTarget);
        if (event.detail < 2) unawaited(sendAgain(overlay, item));
      }}
    />
  );
}
