import { create } from "@bufbuild/protobuf";
import { type Event, EventSchema } from "../../gen/ts/sidecall/v1/event_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled } from "../../sdk/timeline/calls.js";
import { withText } from "../../sdk/timeline/reducer.js";
import { streamedTextOf, unreachable, withPatchesApplied } from "../engine/items.js";
import { contentBytes, fitsIn, partLength, sliceOf, slicesOf, widestCharacter, wireSizeOf } from "../sizes.js";

// What is too big for one message. A stream sends it as if it were being written, which every reducer folds. A
// response that cannot be followed by more abridges it, and GetItem has the rest.

/** Events with the same effect as this one, each of which fits in a message. */
export function eventParts(event: Event): Event[] {
  const { itemId, kind } = event;
  if (fitsIn(contentBytes, event)) return [event];
  if (kind.case === "delta") return deltasOf(itemId, kind.value);
  if (kind.case !== "item") return [event];
  const item = withPatchesApplied(kind.value);
  // A page would run a call that is not settled with the part of its input that had arrived.
  if (awaitsAction(item)) return [itemEvent(abridged(item, partLength))];
  const end = create(EventSchema, { itemId: item.id, kind: { case: "end", value: item.state } });
  return [
    itemEvent({ ...withStreamedText(item, ""), state: ItemState.STREAMING }),
    ...deltasOf(item.id, streamedTextOf(item)),
    ...(item.state === ItemState.STREAMING ? [] : [end]),
  ];
}

export function itemEvent(value: Item): Event {
  return create(EventSchema, { kind: { case: "item", value } });
}

/** The items, with the biggest abridged until all fit in one message with what goes `beside` them. */
export function abridgedToFit(items: Item[], beside: object[] = []): Item[] {
  const room = contentBytes - wireSizeOf(beside);
  if (fitsIn(room, items)) return items;
  const length = Math.floor(room / widestCharacter / items.length / 2);
  const sized = items.map((item) => ({ item, size: wireSizeOf(item) }));
  let excess = sized.reduce((sum, { size }) => sum + size, -room);
  for (const each of sized.toSorted((a, b) => b.size - a.size)) {
    if (excess <= 0) break;
    each.item = abridged(withPatchesApplied(each.item), length);
    excess -= each.size - wireSizeOf(each.item);
  }
  return sized.map(({ item }) => item);
}

/** The item with this text in place of the one that deltas add to. */
export function withStreamedText(item: Item, text: string): Item {
  return withText({ ...item, content: withoutStreamedText(item.content) }, text);
}

/** Its states are those of an item that is not whole, so that a client which does not know the mark leaves it alone. */
function abridged(item: Item, length: number): Item {
  const short = withStreamedText(item, sliceOf(streamedTextOf(item), 0, length));
  let { content } = short;
  if (content.case === "action") content = { ...content, value: { ...content.value, payloadJson: "{}" } };
  if (content.case === "toolCall") {
    const state = awaitsAction(item) ? ToolCallState.PREPARING : content.value.state;
    content = { ...content, value: { ...content.value, state, result: undefined, form: undefined } };
  }
  const state = item.state === ItemState.COMPLETE ? ItemState.INTERRUPTED : item.state;
  return { ...short, content, state, abridged: true };
}

function withoutStreamedText(content: Item["content"]): Item["content"] {
  switch (content.case) {
    case "message":
      return { ...content, value: { ...content.value, text: "" } };
    case "reasoning":
      return { ...content, value: { ...content.value, text: "" } };
    case "toolCall":
      return { ...content, value: { ...content.value, inputJson: "" } };
    case "widget":
      return { ...content, value: { ...content.value, propsJson: "" } };
    case "action":
    case "notice":
    case "source":
    case undefined:
      return content;
    default:
      return unreachable(content);
  }
}

function awaitsAction(item: Item): boolean {
  const call = callOf(item);
  return call !== undefined && call.state !== ToolCallState.PREPARING && !isSettled(call);
}

function deltasOf(itemId: number, text: string): Event[] {
  return [...slicesOf(text, partLength)].map((value) =>
    create(EventSchema, { itemId, kind: { case: "delta", value } }),
  );
}
