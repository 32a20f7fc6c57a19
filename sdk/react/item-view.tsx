import { memo, type ReactNode } from "react";
import type { ChatItem } from "../client/state.js";
import { Disclosure } from "./disclosure.js";
import { Markdown } from "./markdown.js";
import { useStrings } from "./provider.js";
import { fill, fillTime, type Strings } from "./strings.js";
import { ToolCallOutlet } from "./tool-call-outlet.js";
import { WidgetOutlet } from "./widget-outlet.js";

interface ItemViewProps {
  item: ChatItem;
  imageOrigins: readonly string[] | undefined;
}

/** One entry of the conversation. */
export const ItemView = memo(function ItemView({ item, imageOrigins }: ItemViewProps): ReactNode {
  const strings = useStrings();
  const status = "status" in item ? item.status : "complete";
  const content = contentOf(item, imageOrigins, strings);
  const note = strings.itemStatus[status];
  const from = item.type === "action" ? "user" : item.type === "message" ? item.role : "assistant";
  return (
    content && (
      // While it is busy, a screen reader waits instead of speaking each word as it comes.
      <div className="sc-item" data-from={from} data-state={status} aria-busy={status === "streaming"}>
        {content}
        {note && <div className="sc-meta">{note}</div>}
      </div>
    )
  );
});

export function UserText({ text }: { text: string }): ReactNode {
  return (
    <div className="sc-said" dir="auto">
      {text}
    </div>
  );
}

function contentOf(item: ChatItem, imageOrigins: readonly string[] | undefined, strings: Strings): ReactNode {
  switch (item.type) {
    case "message":
    case "reasoning": {
      const { text } = item;
      const streaming = item.status === "streaming";
      const markdown = () => <Markdown text={text} streaming={streaming} imageOrigins={imageOrigins} />;
      if (!text) return null;
      if (item.type === "message") return item.role === "user" ? <UserText text={text} /> : markdown();
      return (
        <div className="sc-reasoning">
          <Disclosure summary={streaming ? strings.thinking : strings.reasoning}>{markdown}</Disclosure>
        </div>
      );
    }
    case "tool":
      return <ToolCallOutlet item={item} />;
    case "widget":
      return <WidgetOutlet item={item} />;
    case "action":
      return <div className="sc-action">{fill(strings.action, `“${wordsOf(item.name)}”`)}</div>;
    case "notice":
      return (
        <div className="sc-note" data-kind={item.kind}>
          {fillTime(strings, (item.kind && strings.notice[item.kind]) ?? item.text, item.retryTime)}
          {item.errorId && <div className="sc-meta">{fill(strings.errorId, item.errorId)}</div>}
        </div>
      );
  }
}

/** "addToCart" and "add_to_cart" both read as "add to cart". */
function wordsOf(name: string): string {
  return name.replace(/([a-z])(?=[A-Z])|[._-]/g, "$1 ").toLowerCase();
}
