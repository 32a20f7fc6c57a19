// The protocol as a later version might have it: today's descriptors with additions, and a server that uses them.

import type { DescMessage, JsonObject, JsonValue, Message } from "@bufbuild/protobuf";
import { clone, create, fromJson, toBinary, toJson, toJsonString } from "@bufbuild/protobuf";
import {
  EnumValueDescriptorProtoSchema,
  FieldDescriptorProto_Label,
  FieldDescriptorProto_Type,
  FieldDescriptorProtoSchema,
  type FileDescriptorProto,
  FileDescriptorProtoSchema,
} from "@bufbuild/protobuf/wkt";
import { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { registryFromProtos, withImports } from "../../sdk/protobuf/descriptors.js";

/** The items that a later server adds have ids from here on. */
export const firstLaterItemId = 1_000_000;

/** Free in every message and enum. Below 20, so that a call in this state is not settled. */
const laterNumber = 18;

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
    const name = value[0]?.name.replace("UNSPECIFIED", "LATER");
    value.push(create(EnumValueDescriptorProtoSchema, { name, number: laterNumber }));
  }
  return file;
}

const laterSchema = registryFromProtos(withImports(SessionService.file).map(({ proto }) => withAdditions(proto)));

/** One item of each sort that today's client cannot fully read. */
function laterItems(): JsonObject[] {
  const toolCall = { callId: "later", name: "echo", mode: "TOOL_MODE_FRONTEND", inputJson: '{"text":"later"}' };
  const items: JsonObject[] = [
    { laterChoice: "an item of a new kind" },
    { toolCall: { ...toolCall, state: "TOOL_CALL_STATE_LATER" } },
    { toolCall: { ...toolCall, callId: "later-mode", mode: "TOOL_MODE_LATER", state: "TOOL_CALL_STATE_REQUESTED" } },
    { notice: { kind: "NOTICE_KIND_LATER", text: "A new notice." }, state: "ITEM_STATE_LATER" },
    {
      widget: { name: "List", propsJson: '{"title":"Kept"}', patches: [{ laterChoice: "" }] },
      state: "ITEM_STATE_STREAMING",
    },
  ];
  return items.map((item, index) => ({ id: firstLaterItemId + index, state: "ITEM_STATE_COMPLETE", ...item }));
}

function withLaterFields(json: JsonValue): JsonValue {
  if (Array.isArray(json)) return json.map(withLaterFields);
  if (typeof json !== "object" || !json) return json;
  const members = Object.entries(json).map(([name, value]) => [name, withLaterFields(value)]);
  return { ...Object.fromEntries(members), later: "a new field", ...(json.effect && { effect: "TOOL_EFFECT_LATER" }) };
}

/** Gives a function that encodes one client's responses as a later server would. */
export function createLaterEncoder() {
  const unsent = laterItems();

  function addToUpdate(update: { snapshot?: { items: JsonObject[] }; events?: JsonObject[] }): void {
    update.snapshot?.items.push(...unsent.splice(0));
    if (!update.events) return;
    const laterRun = { run: { state: "RUN_STATE_LATER" } };
    update.events = [
      ...unsent.splice(0).map((item) => ({ item })),
      ...update.events.flatMap((event): JsonObject[] => [event.run ? laterRun : { laterChoice: "a new event" }, event]),
    ];
  }

  return (schema: DescMessage, response: Message, binary: boolean): Uint8Array => {
    const json = toJson(schema, response) as JsonObject;
    addToUpdate((json.update ?? json) as JsonObject);
    const later = laterSchema.getMessage(schema.typeName) as DescMessage;
    const message = fromJson(later, withLaterFields(json));
    return binary ? toBinary(later, message) : Buffer.from(toJsonString(later, message));
  };
}
