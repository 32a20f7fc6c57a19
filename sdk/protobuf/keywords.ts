import { type DescEnum, type JsonObject, toJson } from "@bufbuild/protobuf";
import { type FieldRules, FieldRulesSchema, Ignore } from "@bufbuild/protovalidate/gen/buf/validate/validate_pb.js";

/** The JSON Schema keyword for each protovalidate rule that has one, by the rules' type. */
const numeric = {
  const: "const",
  in: "enum",
  gt: "exclusiveMinimum",
  gte: "minimum",
  lt: "exclusiveMaximum",
  lte: "maximum",
};
const renames: Record<string, Record<string, string>> = {
  string: { const: "const", in: "enum", minLen: "minLength", maxLen: "maxLength", pattern: "pattern" },
  bool: { const: "const" },
  repeated: { minItems: "minItems", maxItems: "maxItems", unique: "uniqueItems" },
  map: { minPairs: "minProperties", maxPairs: "maxProperties" },
  ...Object.fromEntries(
    ["float", "double", "int32", "uint32", "sint32", "fixed32", "sfixed32"].map((type) => [type, numeric]),
  ),
  // These are strings in JSON, which have no minimum.
  ...Object.fromEntries(
    ["int64", "uint64", "sint64", "fixed64", "sfixed64"].map((type) => [type, { const: "const", in: "enum" }]),
  ),
};

const formats: Record<string, string> = {
  email: "email",
  hostname: "hostname",
  ipv4: "ipv4",
  ipv6: "ipv6",
  uri: "uri",
  uriRef: "uri-reference",
  uuid: "uuid",
};

/** Rules that the schema says in some other way. */
const saidElsewhere = ["items", "keys", "values", "finite", "strict"];

export function applies(rules: FieldRules | undefined): rules is FieldRules {
  return rules !== undefined && rules.ignore !== Ignore.ALWAYS;
}

/** A field's rules as keywords, and those with no keyword as a note for the model. */
export function keywordsOf(rules: FieldRules): { keywords: JsonObject; note: string } {
  const type = rules.type.case ?? "enum";
  const given = type === "enum" ? {} : ((toJson(FieldRulesSchema, rules) as JsonObject)[type] as JsonObject);
  const names = renames[type] ?? {};
  const isOutside = (given.gt ?? given.gte ?? -Infinity) > (given.lt ?? given.lte ?? Infinity);
  const keywords: JsonObject = {};
  const rest: JsonObject = {};
  for (const [rule, value] of Object.entries(given)) {
    const keyword = names[rule];
    const isString = type === "string";
    if (keyword && /Len|Items|Pairs/.test(rule)) keywords[keyword] = Number(value);
    else if (keyword && (rule !== "pattern" || isPortable(String(value)))) keywords[keyword] = value;
    else if (isString && rule === "len") keywords.minLength = keywords.maxLength = Number(value);
    else if (isString && formats[rule] && value) keywords.format = formats[rule];
    else if (isString && !given.pattern && !keywords.pattern && rule in affixes)
      keywords.pattern = affixPattern(rule, String(value));
    else if (rule === "notIn" && names.in) keywords.not = { enum: value };
    else if (rule === "example") keywords.examples = value;
    else if (!saidElsewhere.includes(rule) && value !== false) rest[rule] = value;
  }
  const note = Object.keys(rest).length > 0 ? `Must satisfy ${JSON.stringify(rest)}.` : "";
  return { keywords: isOutside && names === numeric ? outsideOf(keywords) : keywords, note };
}

/** The values that a model may choose from. To mean "unspecified", it leaves the field out. */
export function allowedValues({ values }: DescEnum, rules: FieldRules | undefined): DescEnum["values"] {
  const json = rules?.type.case === "enum" ? ((toJson(FieldRulesSchema, rules) as JsonObject).enum as JsonObject) : {};
  const { const: only, in: among, notIn = [] } = json as { const?: number; in?: number[]; notIn?: number[] };
  const allowed = values.filter(
    ({ number }) => (only ?? number) === number && (among ?? [number]).includes(number) && !notIn.includes(number),
  );
  const chosen = allowed.filter(({ number, name }) => number !== 0 || !name.endsWith("UNSPECIFIED"));
  return chosen.length > 0 ? chosen : allowed;
}

const affixes: Record<string, string> = { prefix: "^_", suffix: "_$", contains: "_" };

function affixPattern(rule: string, text: string): string {
  return (affixes[rule] as string).replace("_", () => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
}

/** Rules are in RE2's syntax, and JSON Schema's patterns in JavaScript's. */
function isPortable(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

/** To protovalidate, a lower bound above the upper one means outside the range. */
function outsideOf({ minimum, exclusiveMinimum, maximum, exclusiveMaximum, ...others }: JsonObject): JsonObject {
  const bounds = Object.entries({ minimum, exclusiveMinimum, maximum, exclusiveMaximum });
  return { ...others, anyOf: bounds.flatMap(([keyword, bound]) => (bound === undefined ? [] : { [keyword]: bound })) };
}
