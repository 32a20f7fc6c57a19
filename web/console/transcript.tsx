import { type ReactNode, useLayoutEffect, useMemo, useState } from "react";
import { applyEvents, createItemView, type Event, type LogRecord, type Run, type Timeline } from "sidecall/protocol";
import { type ChatItem, ChatMessages, ChatOverlayProvider, createChatOverlay, type WidgetProps } from "sidecall/react";
import { Fold, Json } from "./parts.js";

/** A session as it stood at one position in its log. */
export interface Moment {
  items: readonly ChatItem[];
  run: Run | undefined;
  states: Timeline["states"];
}

/** Earlier items are reached with the slider. */
const shownItems = 200;

const strings = {
  unanswerable: "{} waits for the user's answer",
  callStatus: { "awaiting-approval": "{} waits for the user's approval" },
  callNote: {
    denied: "The user declined.",
    deniedWith: "The user declined: {}",
    edited: "With the user's changes.",
    granted: "The user allowed this in advance.",
  },
};

/** These have buttons, which could not be pressed here. */
const components = { JumpToEnd: null, CodeBlock: null };

/** Going forward costs only the new records, so following a stream does not grow with history. */
export function useMoment(records: readonly LogRecord[], position: number): Moment {
  const [fold] = useState(() => {
    let last: { position: number; record?: LogRecord; timeline: Timeline; view: ReturnType<typeof createItemView> };
    return (records: readonly LogRecord[], position: number): Moment => {
      if (!last || position < last.position || records[last.position] !== last.record) {
        last = { position: -1, timeline: { items: [] }, view: createItemView() };
      }
      const timeline = applyEvents(last.timeline, records.slice(last.position + 1, position + 1).flatMap(eventsOf));
      last = { ...last, position, record: records[position], timeline };
      return { items: last.view(timeline.items.slice(-shownItems)), run: timeline.run, states: timeline.states };
    };
  });
  return useMemo(() => fold(records, position), [fold, records, position]);
}

/** With each result that the page was not shown put back in its call. */
function eventsOf({ events, notes }: LogRecord): Event[] {
  return events.map((event) => {
    if (event.kind.case !== "item") return event;
    const item = event.kind.value;
    const result = notes.find(({ itemId }) => itemId === item.id)?.result;
    if (!result || item.content.case !== "toolCall") return event;
    const content = { ...item.content, value: { ...item.content.value, result } };
    return { ...event, kind: { case: "item", value: { ...item, content } } };
  });
}

/** The chat keeps the words of the server and of tools from users. An operator is looking for just those. */
function inOwnWords(item: ChatItem): ChatItem {
  if (item.type === "tool" && item.status === "failed")
    return { ...item, userMessage: item.reason, errorId: undefined };
  const isFault = item.type === "notice" && (item.kind === "run-failed" || item.kind === "answer-cut");
  return isFault ? { ...item, kind: undefined } : item;
}

/** The overlay's own components, on a client that never connects and whose store is filled from here. */
export function Transcript({ items }: Moment): ReactNode {
  const [client] = useState(() => createChatOverlay({ storageKey: null }));
  const names = [...new Set(items.flatMap((item) => (item.type === "widget" ? item.name : [])))].join(" ");
  const overlay = useMemo(() => {
    const widgets = names.split(" ").map((name) => ({ name, component: standInFor(name) }));
    return { ...client, widgets, connect: () => () => {} };
  }, [client, names]);
  useLayoutEffect(() => client.getStore().setState({ items: items.map(inOwnWords) }), [client, items]);
  return (
    // Disabled, so that nobody takes the user's buttons for their own.
    <fieldset className="transcript card" aria-label="Transcript" disabled>
      <ChatOverlayProvider overlay={overlay} strings={strings} components={components}>
        <ChatMessages readOnly greeting={items.length >= shownItems && "Move the slider back for earlier items."} />
      </ChatOverlayProvider>
    </fieldset>
  );
}

/** The app's components are in the app's bundle, so a widget shows as its props. */
function standInFor(name: string) {
  return ({ props }: WidgetProps): ReactNode => (
    <div className="widget">
      <Fold summary={`Widget ${name}`}>{() => <Json value={props} />}</Fold>
    </div>
  );
}
