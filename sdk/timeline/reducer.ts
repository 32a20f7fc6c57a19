import type { Event } from "../../gen/ts/sidecall/v1/event_pb.js";
import type { Handoff } from "../../gen/ts/sidecall/v1/handoff_pb.js";
import type { Run } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { SharedState } from "../../gen/ts/sidecall/v1/state_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { WidgetPatch } from "../../gen/ts/sidecall/v1/widget_pb.js";
import { applyStatePatch, stateNamed, withStateCallUndone } from "./states.js";

export interface Timeline {
  /** In order of id. */
  readonly items: readonly Item[];
  readonly run?: Run;
  readonly title?: string;
  readonly handoff?: Handoff;
  readonly states?: readonly SharedState[];
}

/** Folds events into a timeline. Nothing given is changed, and untouched items keep their identity. */
export function applyEvents(timeline: Timeline, events: readonly Event[]): Timeline {
  let items = timeline.items.slice();
  let { states, run, title, handoff } = timeline;
  // A list of patches is copied once and then grown in place, so that a batch takes linear time.
  const copied = new Set<WidgetPatch[]>();
  const update = (id: number, change: (item: Item) => Item): void => {
    const index = positionOf(items, id);
    const item = items[index];
    if (item?.id === id) items[index] = change(item);
  };
  for (const { itemId, kind } of events) {
    switch (kind.case) {
      case "delta":
        update(itemId, (item) => withText(item, kind.value));
        break;
      case "item": {
        const index = positionOf(items, kind.value.id);
        items.splice(index, items[index]?.id === kind.value.id ? 1 : 0, kind.value);
        break;
      }
      case "patch":
        update(itemId, (item) => {
          const { content } = item;
          if (content.case !== "widget") return item;
          const patches = copied.has(content.value.patches) ? content.value.patches : content.value.patches.slice();
          patches.push(kind.value);
          copied.add(patches);
          return { ...item, content: { case: "widget", value: { ...content.value, patches } } };
        });
        break;
      case "end":
        update(itemId, (item) => ({ ...item, state: kind.value }));
        break;
      case "removal": {
        const removed = new Set(kind.value.itemIds);
        items = items.filter((item) => !removed.has(item.id));
        break;
      }
      case "run":
        run = kind.value;
        break;
      case "title":
        title = kind.value;
        break;
      case "progress":
        update(itemId, (item) => {
          const { content } = item;
          if (content.case !== "toolCall") return item;
          return { ...item, content: { case: "toolCall", value: { ...content.value, progress: kind.value } } };
        });
        break;
      case "handoff":
        handoff = kind.value;
        break;
      case "state": {
        const old = stateNamed(states, kind.value.name);
        states = [...(states ?? []).filter((state) => state !== old), applyStatePatch(old, kind.value)];
        if (kind.value.undoes) update(itemId, withStateCallUndone);
        break;
      }
      case "feedback":
        update(itemId, (item) => ({ ...item, feedback: kind.value.rating ? kind.value : undefined }));
        break;
    }
  }
  return { items, states, run, title, handoff };
}

/** The item with more of whichever text it streams. */
export function withText(item: Item, text: string): Item {
  const { content } = item;
  switch (content.case) {
    case "message":
      return { ...item, content: { case: "message", value: { ...content.value, text: content.value.text + text } } };
    case "reasoning":
      return { ...item, content: { case: "reasoning", value: { ...content.value, text: content.value.text + text } } };
    case "toolCall": {
      const value = { ...content.value, inputJson: content.value.inputJson + text };
      return { ...item, content: { case: "toolCall", value } };
    }
    case "widget": {
      const value = { ...content.value, propsJson: content.value.propsJson + text };
      return { ...item, content: { case: "widget", value } };
    }
    default:
      return item;
  }
}

/** Adds items from elsewhere in the same session. Where both have an item, `items` wins. */
export function mergeItems(items: readonly Item[], others: readonly Item[]): Item[] {
  const known = new Set(items.map((item) => item.id));
  return [...others.filter((item) => !known.has(item.id)), ...items].sort((a, b) => a.id - b.id);
}

/** Where the item with this id is, or belongs. Changes come at the end, so the search starts there. */
function positionOf(items: readonly Item[], id: number): number {
  let index = items.length;
  while (index > 0 && (items[index - 1] as Item).id >= id) index--;
  return index;
}
