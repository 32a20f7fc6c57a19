import { create, toJsonString } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { EntrySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { ItemSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolEffect } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { createMask } from "./mask.js";

const call = (effect) => ({ id: 1, content: { case: "toolCall", value: { effect, inputJson: "secret" } } });

function masked(items, details = []) {
  const entry = create(EntrySchema, { details, events: items.map((value) => ({ kind: { case: "item", value } })) });
  createMask()(entry);
  return toJsonString(EntrySchema, entry);
}

const kinds = ItemSchema.oneofs[0].fields;
const names = ["name", "title", "widgetName", "callId"];

test.for(kinds)("every text of a $name that a sensitive call makes is masked, but for names", (kind) => {
  const texts = kind.message.fields.filter((field) => field.scalar === 9 && !names.includes(field.localName));
  const value = {
    effect: ToolEffect.MUTATING,
    ...Object.fromEntries(texts.map((field) => [field.localName, "secret"])),
  };
  const made = { id: 2, content: { case: kind.localName, value } };
  expect(masked([made])).toContain("secret");
  expect(masked([call(ToolEffect.SENSITIVE), made], [{ itemId: 2, ownerItemId: 1 }])).not.toContain("secret");
});

test("a call with an effect that this version does not know is masked", () => {
  expect(masked([call(99)])).not.toContain("secret");
});
