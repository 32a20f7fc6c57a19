import { useMemo, useState } from "react";
import { applyEvents, createItemView, type Event, type LogRecord, type Timeline } from "sidecall/protocol";
import type { ChatItem } from "sidecall/react";

/** A session as it stood at one position in its log. */
export interface Moment {
  timeline: Timeline;
  /** The newest of its items, as the chat's components take them. */
  items: readonly ChatItem[];
}

/** Earlier items are reached with the slider. */
export const shownItems = 200;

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
      return { timeline, items: last.view(timeline.items.slice(-shownItems)) };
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
