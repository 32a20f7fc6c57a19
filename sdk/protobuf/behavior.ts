import type { DescField, DescMessage, DescMethod } from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { FeatureSet_FieldPresence } from "@bufbuild/protobuf/wkt";
import { cached, reachableFrom } from "./descriptors.js";
import { type Choice, choicesOf, requiredFields } from "./rules.js";

// What `google.api.field_behavior` makes of a message. That depends on what the message is used for.

/** The option's values, by number. */
const behaviors = [
  ...["UNSPECIFIED", "OPTIONAL", "REQUIRED", "OUTPUT_ONLY", "INPUT_ONLY", "IMMUTABLE"],
  ...["UNORDERED_LIST", "NON_EMPTY_DEFAULT", "IDENTIFIER"],
] as const;

export type Behavior = (typeof behaviors)[number];

/** Read by its number, since the option's own descriptor is in no package that Sidecall depends on. */
const optionNumber = 1052;

export const behaviorsOf = cached((field: DescField): Behavior[] =>
  (field.proto.options?.$unknown ?? [])
    .filter(({ no }) => no === optionNumber)
    // Older copies of the option are packed. Each value is one byte.
    .flatMap(({ wireType, data }) => [...(wireType === WireType.Varint ? data : new BinaryReader(data).bytes())])
    .map((number) => behaviors[number] ?? "UNSPECIFIED"),
);

const has = (field: DescField, behavior: Behavior): boolean => behaviorsOf(field).includes(behavior);

/** Many services mark a resource's name OUTPUT_ONLY, and still find the resource to update by it. */
function isServersOwn(field: DescField): boolean {
  const identifies = has(field, "IDENTIFIER") || has(field, "REQUIRED") || ["name", "id", "etag"].includes(field.name);
  return has(field, "OUTPUT_ONLY") && !identifies;
}

function hasUpdateMask({ fields }: DescMessage): boolean {
  return fields.some(
    ({ name, message }) => name === "update_mask" && message?.typeName === "google.protobuf.FieldMask",
  );
}

const uses = {
  request: { leavesOut: (field) => has(field, "OUTPUT_ONLY"), keepsRequired: () => true },
  update: { leavesOut: isServersOwn, keepsRequired: () => true },
  /** An update with a mask, whose resource holds only the fields that change. */
  patch: {
    leavesOut: isServersOwn,
    keepsRequired: (message) => hasUpdateMask(message) || /Request$/.test(message.name),
  },
  response: { leavesOut: (field) => has(field, "INPUT_ONLY"), keepsRequired: () => false },
  /** A widget may show what only the server sets. */
  props: { leavesOut: (field) => has(field, "INPUT_ONLY"), keepsRequired: () => true },
} satisfies Record<string, { leavesOut(field: DescField): boolean; keepsRequired(message: DescMessage): boolean }>;

export type Use = keyof typeof uses;

export function inputUseOf({ name, input }: DescMethod): Use {
  const batched = input.fields.flatMap(({ fieldKind, message }) => (fieldKind === "list" && message ? [message] : []));
  if ([input, ...batched].some(hasUpdateMask)) return "patch";
  return /^(Batch)?(Update|Patch|Replace|Upsert)/.test(name) ? "update" : "request";
}

/** A message as one use has it. */
export interface Shape {
  fields: DescField[];
  /** By a protovalidate rule, by proto2's label or by being marked REQUIRED. */
  required: DescField[];
  choices: Choice[];
  /** What is only marked REQUIRED, which protovalidate does not check. Of each list, one field must be set. */
  marked: (readonly DescField[])[];
}

const shapesOf = cached((_: DescMessage): Partial<Record<Use, Shape>> => ({}));

export function shapeOf(message: DescMessage, use: Use): Shape {
  const shapes = shapesOf(message);
  shapes[use] ??= createShape(message, use);
  return shapes[use];
}

function createShape(message: DescMessage, use: Use): Shape {
  const fields = message.fields.filter((field) => !isLeftOut(field, use));
  const isMarked = (field: DescField): boolean => has(field, "REQUIRED") && uses[use].keepsRequired(message);
  const ruled = requiredFields(message);
  const choices = choicesOf(message)
    .map((choice) => ({ ...choice, fields: choice.fields.filter((field) => fields.includes(field)) }))
    .filter((choice) => choice.fields.length > 0);
  // The members of a oneof cannot all be set, so to mark them all means that one must be.
  const markedChoices = choices.filter((choice) => !choice.required && choice.fields.every(isMarked));
  const markedFields = fields.filter(
    (field) => isMarked(field) && !ruled.includes(field) && !choices.some((choice) => choice.fields.includes(field)),
  );
  return {
    fields,
    required: fields.filter((field) => ruled.includes(field) || markedFields.includes(field)),
    choices: choices.map((choice) => ({ ...choice, required: choice.required || markedChoices.includes(choice) })),
    marked: [...markedFields.map((field) => [field]), ...markedChoices.map((choice) => choice.fields)],
  };
}

export function isLeftOut(field: DescField, use: Use): boolean {
  return uses[use].leavesOut(field) && field.presence !== FeatureSet_FieldPresence.LEGACY_REQUIRED;
}

/** A message, and all that it holds in this use. */
export function messagesIn(root: DescMessage, use: Use): DescMessage[] {
  return reachableFrom(root, (message) => shapeOf(message, use).fields);
}
