import { type DescField, type DescMessage, getOption, type JsonObject, ScalarType } from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence } from "@bufbuild/protobuf/wkt";
import { type FieldRules, message as messageRules } from "@bufbuild/protovalidate/gen/buf/validate/validate_pb.js";
import { type Behavior, behaviorsOf, messagesIn, shapeOf, type Use } from "./behavior.js";
import { commentOf } from "./comments.js";
import { cached, isNullValue, scalarKindOf, specialNameOf, type ValueType, valueTypeOf } from "./descriptors.js";
import { allowedValues, applies, keywordsOf } from "./keywords.js";
import { type Choice, conditionsOf, rulesOf } from "./rules.js";

const specialSchemas: Record<NonNullable<ReturnType<typeof specialNameOf>>, JsonObject> = {
  Timestamp: { type: "string", format: "date-time" },
  Duration: { type: "string", pattern: "^-?[0-9]+(\\.[0-9]{1,9})?s$", description: 'Seconds, as in "90s".' },
  FieldMask: { type: "string", description: "Field paths in camelCase, separated by commas." },
  Struct: { type: "object", additionalProperties: true },
  Value: {},
  ListValue: { type: "array", items: {} },
  Any: { type: "object", properties: { "@type": { type: "string" } }, required: ["@type"], additionalProperties: true },
};

/** The behaviors that only the service can hold a caller to. */
const behaviorNotes: Partial<Record<Behavior, string>> = {
  IMMUTABLE: "It cannot be changed once it is set.",
  IDENTIFIER: "It identifies the resource, so an update needs it.",
  UNORDERED_LIST: "Its order is not kept.",
  NON_EMPTY_DEFAULT: "If it is left empty, the service chooses a value.",
};

/**
 * The JSON Schema of a message's ProtoJSON. Comments become descriptions, and protovalidate rules keywords.
 * With `isFilled` it is that of a checked value, which has every field without presence.
 */
export function jsonSchemaOfMessage(root: DescMessage, use: Use, isFilled = false): JsonObject {
  const [first, ...others] = messagesIn(root, use);
  if (!first) return valueSchema(valueTypeOf({ message: root }), undefined);
  const isRecursive = [first, ...others].some(({ fields }) => fields.some(({ message }) => message === root));
  const defined = isRecursive ? [root, ...others] : others;
  const schemaOf = (message: DescMessage): JsonObject => messageSchema(message, use, isFilled);
  const $defs = Object.fromEntries(defined.map((message) => [message.typeName, schemaOf(message)]));
  return { ...schemaOf(root), ...(defined.length > 0 && { $defs }) };
}

/** Whether a value always has this field: as it is given, or with `isFilled` once it is checked. */
export function isAlwaysSet(field: DescField, use: Use, isFilled: boolean): boolean {
  const isImplicit = field.presence === FeatureSet_FieldPresence.IMPLICIT;
  return (isFilled && isImplicit) || shapeOf(field.parent, use).required.includes(field);
}

function messageSchema(message: DescMessage, use: Use, isFilled: boolean): JsonObject {
  const { fields, choices } = shapeOf(message, use);
  const required = fields.filter((field) => isAlwaysSet(field, use, isFilled)).map((field) => field.jsonName);
  const properties = fields.map((field) => {
    const notes = [
      ...behaviorsOf(field).map((behavior) => behaviorNotes[behavior]),
      ...choices.filter((choice) => choice.fields.includes(field)).map(choiceNote),
    ];
    return [
      field.jsonName,
      described(fieldSchema(field), [commentOf(field), field.oneof && commentOf(field.oneof), ...notes]),
    ];
  });
  const schema = {
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    ...(choices.length > 0 && { allOf: choices.map(choiceSchema) }),
    additionalProperties: false,
  };
  return described(schema, [commentOf(message), ...conditionsOf(getOption(message, messageRules))]);
}

const fieldSchema = cached((field: DescField): JsonObject => {
  const given = rulesOf(field);
  const rules = applies(given) ? given : undefined;
  const type = valueTypeOf(field);
  if (field.fieldKind === "list") {
    const items = valueSchema(type, rules?.type.case === "repeated" ? rules.type.value.items : undefined);
    return ruled({ type: "array", items }, rules);
  }
  if (field.fieldKind !== "map") return valueSchema(type, rules);
  const { keys, values } = rules?.type.case === "map" ? rules.type.value : {};
  const names = keySchema(field.mapKey, keys);
  const schema = { type: "object", additionalProperties: valueSchema(type, values) };
  return ruled(Object.keys(names).length > 1 ? { ...schema, propertyNames: names } : schema, rules);
});

function valueSchema({ scalar, enum: enumeration, message }: ValueType, given: FieldRules | undefined): JsonObject {
  const rules = applies(given) ? given : undefined;
  if (message) {
    const special = specialNameOf(message);
    return ruled(special ? specialSchemas[special] : { $ref: `#/$defs/${message.typeName}` }, rules);
  }
  if (!enumeration) return ruled(scalarSchema(scalar), rules);
  if (isNullValue(enumeration)) return { type: "null" };
  const values = allowedValues(enumeration, rules);
  const meanings = values.filter(commentOf).map((value) => `${value.name}: ${commentOf(value)}`);
  return ruled(described({ type: "string", enum: values.map(({ name }) => name) }, meanings), rules);
}

function scalarSchema(scalar: ScalarType): JsonObject {
  const isUnsigned = /^(UINT|FIXED)/.test(ScalarType[scalar]);
  const schemas = {
    string: { type: "string" },
    bytes: { type: "string", contentEncoding: "base64" },
    boolean: { type: "boolean" },
    float: { type: "number" },
    int32: { type: "integer", ...(isUnsigned && { minimum: 0 }) },
    int64: { type: "string", pattern: isUnsigned ? "^[0-9]+$" : "^-?[0-9]+$" },
  };
  return schemas[scalarKindOf(scalar)];
}

/** A map's keys are strings in JSON, whatever their type. */
function keySchema(scalar: ScalarType, rules: FieldRules | undefined): JsonObject {
  if (scalar === ScalarType.STRING) return valueSchema({ scalar }, rules);
  return scalar === ScalarType.BOOL ? { type: "string", enum: ["true", "false"] } : scalarSchema(ScalarType.INT64);
}

function choiceSchema({ fields, required }: Choice): JsonObject {
  const each = fields.map(({ jsonName }) => ({ required: [jsonName] }));
  return { oneOf: required ? each : [...each, { not: { anyOf: each } }] };
}

// Said in words too, since providers take only a plain object.
function choiceNote({ fields, required }: Choice): string {
  return `Set ${required ? "exactly" : "at most"} one of: ${fields.map(({ jsonName }) => jsonName).join(", ")}.`;
}

function ruled(schema: JsonObject, rules: FieldRules | undefined): JsonObject {
  if (!rules) return schema;
  const { keywords, note } = keywordsOf(rules);
  return described({ ...schema, ...keywords }, [], [note, ...conditionsOf(rules)]);
}

function described(schema: JsonObject, before: (string | undefined)[], after: string[] = []): JsonObject {
  const description = [...before, schema.description, ...after].filter(Boolean).join("\n");
  return description ? { ...schema, description } : schema;
}
