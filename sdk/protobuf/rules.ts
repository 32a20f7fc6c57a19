import {
  create,
  type DescField,
  type DescFile,
  type DescMessage,
  getOption,
  hasOption,
  setExtension,
} from "@bufbuild/protobuf";
import { type ReflectMessage, reflect, scalarZeroValue } from "@bufbuild/protobuf/reflect";
import { FeatureSet_FieldPresence, MessageOptionsSchema } from "@bufbuild/protobuf/wkt";
import { CompilationError, createValidator, type ValidationResult, type Validator } from "@bufbuild/protovalidate";
import {
  type FieldRules,
  field as fieldRules,
  MessageRulesSchema,
  message as messageRules,
  oneof as oneofRules,
} from "@bufbuild/protovalidate/gen/buf/validate/validate_pb.js";
import { cached, registryOf } from "./descriptors.js";

/** Fields of which at most one may be set: a oneof, or a rule on the message that acts as one. */
export interface Choice {
  fields: readonly DescField[];
  required: boolean;
}

export const validatorOf = cached(
  (file: DescFile): Validator => createValidator({ registry: registryOf(file), legacyRequired: true }),
);

export const rulesOf = cached((field: DescField): FieldRules | undefined => {
  const rules = hasOption(field, fieldRules) ? getOption(field, fieldRules) : undefined;
  if (rules?.$unknown?.length) {
    throw new Error(
      `${field} has a protovalidate rule that this version cannot enforce (field ${rules.$unknown[0]?.no})`,
    );
  }
  return rules;
});

export function choicesOf(message: DescMessage): Choice[] {
  return [
    ...message.oneofs.map((oneof) => ({ fields: oneof.fields, required: getOption(oneof, oneofRules).required })),
    ...getOption(message, messageRules).oneof.map(({ fields, required }) => ({
      fields: message.fields.filter(({ name }) => fields.includes(name)),
      required,
    })),
  ];
}

/** What a message's own CEL rules ask, in words if they have any. */
export function conditionsOf(rules: Pick<FieldRules, "cel" | "celExpression"> | undefined): string[] {
  return [
    ...(rules?.cel ?? []).map(({ message, expression }) => message || expression),
    ...(rules?.celExpression ?? []),
  ];
}

/**
 * The fields that cannot be left out. Trying the empty message finds them all, since `min_len = 1` or
 * `gt = 0` requires a field as surely as `required` does. Throws if the message's rules do not compile.
 */
export const requiredFields = cached((message: DescMessage): DescField[] => {
  // A rule is compiled only once its field is set.
  for (const field of message.fields) if (needsCompiling(rulesOf(field))) tryRules(withField(field));
  const whole = tryRules(reflect(message));
  // A rule on the whole message can fail on an empty one, as by dividing by zero, and so hide the fields' violations.
  const { error, violations = [] } = whole.kind === "error" ? tryRules(reflect(withoutCel(message))) : whole;
  return message.fields.filter(
    (field) =>
      field.presence === FeatureSet_FieldPresence.LEGACY_REQUIRED ||
      (error && !violations.length && rulesOf(field)?.required) ||
      violations.some(({ field: path }) => path[0] === field),
  );
});

function tryRules({ desc, message }: ReflectMessage): ValidationResult {
  const result = validatorOf(desc.file).validate(desc, message);
  const { error } = result;
  // protovalidate finds the last two only as it runs a rule.
  if (
    error instanceof CompilationError ||
    (result.kind === "error" && /field not found|parsing regexp/.test(`${error}`))
  ) {
    throw new Error(`${desc} has a bad rule: ${error?.message}`);
  }
  return result;
}

function needsCompiling(rules: FieldRules | undefined): boolean {
  const type = rules?.type;
  if (type?.case === "repeated" && needsCompiling(type.value.items)) return true;
  if (type?.case === "map" && [type.value.keys, type.value.values].some(needsCompiling)) return true;
  const hasPattern = (type?.case === "string" || type?.case === "bytes") && type.value.pattern !== "";
  return hasPattern || conditionsOf(rules).length > 0;
}

/** A message in which only this field is set, to the plainest value that it takes. */
function withField(field: DescField): ReflectMessage {
  const message = reflect(field.parent);
  const value = field.message
    ? reflect(field.message)
    : field.enum
      ? field.enum.values[0]?.number
      : scalarZeroValue(field.scalar, false);
  if (field.fieldKind === "list") message.get(field).add(value);
  else if (field.fieldKind === "map") message.get(field).set(scalarZeroValue(field.mapKey, false), value);
  else message.set(field, value);
  return message;
}

function withoutCel(message: DescMessage): DescMessage {
  const options = create(MessageOptionsSchema);
  setExtension(options, messageRules, create(MessageRulesSchema, { oneof: getOption(message, messageRules).oneof }));
  return { ...message, proto: { ...message.proto, options } };
}
