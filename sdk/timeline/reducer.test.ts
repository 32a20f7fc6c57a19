import { create } from "@bufbuild/protobuf";
import fc from "fast-check";
import { EventSchema, ItemState, WidgetPatchSchema } from "sidecall/protocol";
import { expect, test } from "vitest";
import { applyPatches } from "./patches.js";
import { applyEvents } from "./reducer.js";

const event = (kind, value, itemId = 0) => create(EventSchema, { itemId, kind: { case: kind, value } });
const message = (id, text = "") => event("item", { id, content: { case: "message", value: { text } } });
const textsOf = ({ items }) => items.map(({ id, content }) => `${id}:${content.value.text}`);

test("items stay in order of id, whenever they arrive", () => {
  const events = [message(5), message(2, "a"), message(9), message(5, "b"), event("delta", "!", 2)];
  expect(textsOf(applyEvents({ items: [] }, events))).toEqual(["2:a!", "5:b", "9:"]);
});

test("an unknown event, and a change to an item that is not loaded, are skipped", () => {
  const before = applyEvents({ items: [] }, [message(2, "a")]);
  const events = [create(EventSchema), event("delta", "x", 1), event("end", ItemState.COMPLETE, 3)];
  expect(applyEvents(before, events).items[0]).toBe(before.items[0]);
});

test("however events are batched, the fold is the same and no earlier timeline changes", () => {
  const id = fc.integer({ min: 1, max: 5 });
  const anyEvent = fc.oneof(
    id.map((each) => message(each)),
    fc.tuple(id, fc.string()).map(([itemId, text]) => event("delta", text, itemId)),
    id.map((itemId) => event("end", ItemState.COMPLETE, itemId)),
    id.map((each) => event("removal", { itemIds: [each] })),
  );
  const property = fc.property(fc.array(anyEvent), fc.array(anyEvent), (first, second) => {
    const middle = applyEvents({ items: [] }, first);
    const copy = structuredClone(middle);
    expect(applyEvents(middle, second)).toEqual(applyEvents({ items: [] }, [...first, ...second]));
    expect(middle).toEqual(copy);
  });
  fc.assert(property, { seed: 1 });
});

const merge = (json) => create(WidgetPatchSchema, { change: { case: "mergeJson", value: json } });
const append = (field, valuesJson) =>
  create(WidgetPatchSchema, { change: { case: "append", value: { field, valuesJson } } });

test("patches merge objects, replace other values and append to lists, on a copy", () => {
  const props = { a: { x: 1, y: [1] }, rows: [1], kept: {} };
  const patches = [
    merge('{"a":{"y":[2],"z":null}}'),
    append("rows", "[2]"),
    append("rows", "[3]"),
    append("new", "[4]"),
  ];
  const patched = applyPatches(props, patches);
  expect(patched).toEqual({ a: { x: 1, y: [2], z: null }, rows: [1, 2, 3], new: [4], kept: {} });
  expect(patched.kept).toBe(props.kept);
  expect(props).toEqual({ a: { x: 1, y: [1] }, rows: [1], kept: {} });
});

test("__proto__ in a patch is an ordinary member", () => {
  const patched = applyPatches({}, [merge('{"__proto__":{"admin":true}}')]);
  expect([patched.admin, {}.admin, JSON.stringify(patched)]).toEqual([
    undefined,
    undefined,
    '{"__proto__":{"admin":true}}',
  ]);
});
