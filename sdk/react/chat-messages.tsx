import { type ReactNode, useContext, useMemo, useRef } from "react";
import type { ChatItem, RunStatus } from "../client/state.js";
import { AnswerActions } from "./answer-actions.js";
import { AnswerTogether } from "./answer-together.js";
import { Button } from "./button.js";
import { withCitations } from "./citations.js";
import { withEndings } from "./endings.js";
import { withFolds } from "./folds.js";
import { ItemList } from "./item-list.js";
import { JumpToEnd } from "./jump-to-end.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { Outgoing } from "./outgoing.js";
import { ComponentsContext, unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { useReading } from "./reading.js";
import { KeyedRoot } from "./root.js";
import { createScroller, type Scroller } from "./scroller.js";
import { Suggestions } from "./suggestions.js";
import { Recovering } from "./trouble.js";
import { HandedOffContext, ReadOnlyContext, usePart } from "./use-part.js";
import { Welcome } from "./welcome.js";

export interface ChatMessagesProps {
  /** The welcome of an empty conversation, which then stays above the first message. The model does not read it. */
  greeting?: ReactNode;
  /** Origins that images in the model's Markdown may load from. By default, none. */
  imageOrigins?: readonly string[];
  /** Leaves out Edit, Regenerate and the like, for showing a conversation to someone else. */
  readOnly?: boolean;
  /** First messages to choose from, shown while the conversation is empty. */
  suggestions?: readonly string[];
}

/** The conversation, scrolled to its end unless the reader has gone back. */
export function ChatMessages(props: ChatMessagesProps): ReactNode {
  const strings = useStrings();
  const isHandedOff = useChatState((state) => state.handoff !== undefined);
  return (
    <KeyedRoot className="sc-messages" role="log" aria-label={strings.conversation} tabIndex={0}>
      <ReadOnlyContext.Provider value={props.readOnly ?? false}>
        <HandedOffContext.Provider value={isHandedOff}>
          <Recovering>
            <Log {...props} />
          </Recovering>
        </HandedOffContext.Provider>
      </ReadOnlyContext.Provider>
    </KeyedRoot>
  );
}

function Log({ greeting, imageOrigins, readOnly, suggestions }: ChatMessagesProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  // One by one, so that a change to the rest of the state, such as the draft, renders nothing here.
  const sessionId = useChatState((state) => state.sessionId);
  const items = useChatState((state) => state.items);
  const outbox = useChatState((state) => state.outbox);
  const hasOlder = useChatState((state) => state.hasOlder);
  const run = useChatState((state) => state.run);
  const followUps = useChatState((state) => state.followUps);
  const isLoading = useChatState((state) => state.connection === "connecting") && items.length + outbox.length === 0;
  const isHandedOff = useContext(HandedOffContext);
  const isEmpty = !sessionId && !isLoading && items.length + outbox.length === 0;
  const isInviting = isEmpty && !readOnly;
  const Choices = usePart("Suggestions", Suggestions);
  const Jump = usePart("JumpToEnd", JumpToEnd);
  const Actions = usePart("AnswerActions", AnswerActions);
  // An array written inline must not make every item render again.
  const originsText = imageOrigins?.join(" ");
  const origins = useMemo(() => originsText?.split(" "), [originsText]);

  const content = useRef<HTMLDivElement>(null);
  useReading(content, !readOnly);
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
  const placed = withCitations(items.slice(0, placedCount));
  const rows = Actions ? withEndings(placed, run === "running" || run === "waiting") : placed;
  // An app that draws its own cards wants them seen.
  const hasOwnCards = Boolean(useContext(ComponentsContext).ToolCard);
  const shown = hasOwnCards ? rows : withFolds(rows, overlay.toolCards);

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
    <div ref={content} className="sc-content" data-empty={isInviting || undefined}>
      {hasOlder && <Button label={strings.loadOlder} onClick={loadOlder} />}
      {!hasOlder && (greeting || isInviting) && (
        <Welcome greeting={greeting} isInviting={isInviting}>
          {isInviting && suggestions && <Choices suggestions={suggestions} />}
        </Welcome>
      )}
      {/* Ids start again in each session, and a card's state must not pass to another's. */}
      <AnswerTogether key={sessionId}>
        <ItemList rows={shown} imageOrigins={origins} />
      </AnswerTogether>
      {(isLoading || (run === "running" && !showsProgress(placed.at(-1)))) && (
        <div className="sc-working" role="img" aria-label={strings.working} />
      )}
      {isUnanswered(run, placed) && !readOnly && !isHandedOff && outbox.every(({ status }) => status === "failed") && (
        <Button
          label={strings.retry}
          onClick={() => {
            content.current?.parentElement?.focus();
            unawaited(overlay.regenerate());
          }}
        />
      )}
      {followUps.length > 0 && !readOnly && !isHandedOff && outbox.length === 0 && <Choices suggestions={followUps} />}
      <ItemList rows={items.slice(placedCount)} imageOrigins={origins} />
      {outbox.map((message) => (
        <Outgoing key={message.requestId} {...message} />
      ))}
      {!isEmpty && Jump && <Jump />}
    </div>
  );
}

/** An answer that was stopped before its first word has no Regenerate under it. */
function isUnanswered(run: RunStatus, items: readonly ChatItem[]): boolean {
  if (run !== "stopped") return run === "failed";
  // Under a message that Stop withdrew, Retry would seem to be about that message.
  const last = items.at(-1);
  if (last?.type !== "notice" && last?.status === "withdrawn") return false;
  const own = items.filter((item) => item.turnId !== 0 && !item.posted);
  const turn = own.filter(({ turnId }) => turnId === own.at(-1)?.turnId);
  return (
    turn.length > 0 &&
    !turn.some((item) => item.type === "message" && item.role === "assistant" && (item.text || item.attachments))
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
