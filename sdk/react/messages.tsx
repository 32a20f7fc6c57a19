import { type ReactNode, useMemo, useRef } from "react";
import type { ChatItem, OutgoingMessage } from "../client/state.js";
import { Button } from "./button.js";
import { withEndings } from "./endings.js";
import { ItemList } from "./item-list.js";
import { UserText } from "./item-view.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { usePart } from "./parts.js";
import { unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { createScroller, type Scroller } from "./scroller.js";
import { errorSentence, fill } from "./strings.js";
import { adoptStyles } from "./styles.js";

export interface MessagesProps {
  /** Shown above the first message. The model does not read it. */
  greeting?: ReactNode;
  /** Origins that images in the model's Markdown may load from. By default, none. */
  imageOrigins?: readonly string[];
  /** Leaves out Edit, Regenerate and the like, for showing a conversation to someone else. */
  readOnly?: boolean;
  /** Goes after the last message. */
  children?: ReactNode;
}

/** The log itself, which is all that the embed has of `ChatMessages`. */
export function Messages({ greeting, imageOrigins, readOnly, children }: MessagesProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const { sessionId, items, outbox, hasOlder, run } = useChatState((state) => state);
  // An array written inline must not make every item render again.
  const originsText = imageOrigins?.join(" ");
  const origins = useMemo(() => originsText?.split(" "), [originsText]);

  const content = useRef<HTMLDivElement>(null);
  const scroller = useRef<Scroller>(undefined);
  const restorePlace = useRef<() => void>(undefined);
  useBrowserLayoutEffect(() => {
    if (content.current?.parentElement)
      scroller.current = createScroller(content.current.parentElement, content.current);
    return scroller.current?.stop;
  }, [sessionId]);
  useBrowserLayoutEffect(() => {
    restorePlace.current?.();
    restorePlace.current = undefined;
  }, [items[0]?.id]);

  let placedCount = items.length;
  while (isQueued(items[placedCount - 1])) placedCount--;
  const placed = items.slice(0, placedCount);
  const rows = usePart("AnswerActions") ? withEndings(placed, run === "running" || run === "waiting") : placed;

  // Whoever has just said or chosen something wants to see what comes of it.
  const last = items.at(-1);
  const justSent = outbox.at(-1)?.requestId ?? (last?.type === "action" && last.id);
  useBrowserLayoutEffect(() => {
    if (justSent) scroller.current?.follow();
  }, [justSent]);

  function loadOlder(): void {
    restorePlace.current = scroller.current?.holdPlace();
    unawaited(overlay.loadOlder());
  }

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be in reach of the keyboard
    <div ref={adoptStyles} className="sc-root sc-messages" role="log" aria-label={strings.conversation} tabIndex={0}>
      <div ref={content} className="sc-content">
        {hasOlder ? (
          <Button label={strings.loadOlder} onClick={loadOlder} />
        ) : (
          greeting && (
            <div className="sc-greeting" dir="auto">
              {greeting}
            </div>
          )
        )}
        {/* Ids start again in each session, and a card's state must not pass to another's. */}
        <ItemList key={sessionId} rows={rows} imageOrigins={origins} />
        {run === "running" && !showsProgress(placed.at(-1)) && (
          <div className="sc-working" role="img" aria-label={strings.working} />
        )}
        {run === "failed" && !readOnly && !outbox[0] && (
          <Button
            label={strings.retry}
            onClick={() => {
              content.current?.parentElement?.focus();
              unawaited(overlay.regenerate());
            }}
          />
        )}
        <ItemList rows={items.slice(placedCount)} imageOrigins={origins} />
        {outbox.map((message) => (
          <Outgoing key={message.requestId} {...message} />
        ))}
        {children}
      </div>
    </div>
  );
}

function Outgoing({ requestId, text, attachments, error, cause }: OutgoingMessage): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const Message = usePart("UserMessage") ?? UserText;
  return (
    <div className="sc-item" data-kind="user" data-state={error ? "unsent" : "sending"}>
      <Message item={{ type: "message", id: 0, turnId: 0, status: "complete", role: "user", text, attachments }} />
      {error && (
        <>
          <div className="sc-error" role="alert">
            {fill(strings.notSent, errorSentence(strings, error, cause))}
          </div>
          <div className="sc-buttons">
            <Button label={strings.discard} onClick={() => overlay.discard(requestId)} />
            <Button label={strings.retry} onClick={() => unawaited(overlay.resend(requestId))} />
          </div>
        </>
      )}
    </div>
  );
}

function isQueued(item: ChatItem | undefined): boolean {
  return item !== undefined && item.type !== "notice" && item.status === "queued";
}

/** Whether this item already tells the reader that work is going on. */
function showsProgress(item: ChatItem | undefined): boolean {
  if (item?.type === "tool") return ["preparing", "requested", "executing"].includes(item.status);
  return item !== undefined && item.type !== "notice" && item.status === "streaming" && !("text" in item && !item.text);
}
