// The protocol as a later version might have it: today's descriptors with additions, and a server that uses them.

import type { DescFile, DescMessage, Message } from "@bufbuild/protobuf";
import { clone, create, createFileRegistry, fromJson, toBinary, toJson, toJsonString } from "@bufbuild/protobuf";
import {
  EnumValueDescriptorProtoSchema,
  FieldDescriptorProto_Label,
  FieldDescriptorProto_Type,
  FieldDescriptorProtoSchema,
  type FileDescriptorProto,
  FileDescriptorProtoSchema,
  FileDescriptorSetSchema,
} from "@bufbuild/protobuf/wkt";
import { SessionService } from "sidecall/protocol";

/** The items that a later server adds have ids from here on. */
export const firstLaterItemId = 1_000_000;

/** Free in every message and enum. Below 20, so that a call in this state is not settled. */
const laterNumber = 18;

function filesOf(file: DescFile): DescFile[] {
  return [...new Set([...file.dependencies.flatMap(filesOf), file])];
}

/** Every message gains the field `later`, every oneof the choice `laterChoice`, and every enum the value `*_LATER`. */
function withAdditions(today: FileDescriptorProto): FileDescriptorProto {
  const file = clone(FileDescriptorProtoSchema, today);
  if (file.package !== "sidecall.v1") return file;
  const text = { type: FieldDescriptorProto_Type.STRING, label: FieldDescriptorProto_Label.OPTIONAL };
  for (const { field, oneofDecl } of file.messageType) {
    field.push(create(FieldDescriptorProtoSchema, { ...text, name: "later", jsonName: "later", number: laterNumber }));
    // The oneof that stands for an `optional` field can take no other.
    if (!oneofDecl[0] || oneofDecl[0].name.startsWith("_")) continue;
    const choice = { name: "later_choice", jsonName: "laterChoice", number: laterNumber + 1, oneofIndex: 0 };
    field.push(create(FieldDescriptorProtoSchema, { ...text, ...choice }));
  }
  for (const { value } of file.enumType) {
    const name = value[0].name.replace("UNSPECIFIED", "LATER");
    value.push(create(EnumValueDescriptorProtoSchema, { name, number: laterNumber }));
  }
  return file;
}

const laterSchema = createFileRegistry(
  create(FileDescriptorSetSchema, { file: filesOf(SessionService.file).map(({ proto }) => withAdditions(proto)) }),
);

/** One item of each sort that today's client cannot fully read. */
function laterItems() {
  const toolCall = { callId: "later", name: "echo", mode: "TOOL_MODE_FRONTEND", inputJson: '{"text":"later"}' };
  return [
    { laterChoice: "an item of a new kind" },
    { toolCall: { ...toolCall, state: "TOOL_CALL_STATE_LATER" } },
    { toolCall: { ...toolCall, callId: "later-mode", mode: "TOOL_MODE_LATER", state: "TOOL_CALL_STATE_REQUESTED" } },
    { notice: { kind: "NOTICE_KIND_LATER", text: "A new notice." }, state: "ITEM_STATE_LATER" },
    {
      widget: { name: "List", propsJson: '{"title":"Kept"}', patches: [{ laterChoice: "" }] },
      state: "ITEM_STATE_STREAMING",
    },
  ].map((item, index) => ({ id: firstLaterItemId + index, state: "ITEM_STATE_COMPLETE", ...item }));
}

function withLaterFields(json) {
  if (Array.isArray(json)) return json.map(withLaterFields);
  if (typeof json !== "object") return json;
  const members = Object.entries(json).map(([name, value]) => [name, withLaterFields(value)]);
  return { ...Object.fromEntries(members), later: "a new field", ...(json.effect && { effect: "TOOL_EFFECT_LATER" }) };
}

/** Gives a function that encodes one client's responses as a later server would. */
export function createLaterEncoder() {
  const unsent = laterItems();

  function addToUpdate(update): void {
    update.snapshot?.items.push(...unsent.splice(0));
    if (!update.events) return;
    const laterRun = { run: { state: "RUN_STATE_LATER" } };
    update.events = [
      ...unsent.splice(0).map((item) => ({ item })),
      ...update.events.flatMap((event) => [event.run ? laterRun : { laterChoice: "a new event" }, event]),
    ];
  }

  return (schema: DescMessage, response: Message, binary: boolean): Uint8Array => {
    const json = toJson(schema, response);
    addToUpdate(json.update ?? json);
    const later = laterSchema.getMessage(schema.typeName);
    const message = fromJson(later, withLaterFields(json));
    return binary ? toBinary(later, message) : Buffer.from(toJsonString(later, message));
  };
}
