// Prints buf/validate/validate.proto from the descriptor in @bufbuild/protovalidate. No npm package has the
// source, and a user's buf module must be able to import it with no registry.
import { getOption, hasOption, toJson } from "@bufbuild/protobuf";
import { FieldDescriptorProto_Label, FieldDescriptorProto_Type } from "@bufbuild/protobuf/wkt";
import {
  file_buf_validate_validate as file,
  PredefinedRulesSchema,
  predefined,
} from "@bufbuild/protovalidate/gen/buf/validate/validate_pb.js";

const block = (head, lines) => [`${head} {`, ...lines.flat(Infinity).map((line) => `  ${line}`), "}"];

function fieldLine(field) {
  const { label, type, typeName, name, number } = field.proto;
  const prefix = field.oneof ? "" : `${FieldDescriptorProto_Label[label].toLowerCase()} `;
  const rules = hasOption(field, predefined) ? toJson(PredefinedRulesSchema, getOption(field, predefined)).cel : [];
  const options = rules.map((rule) => {
    const members = Object.entries(rule).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
    return `(predefined).cel = {${members.join(", ")}}`;
  });
  const suffix = options.length > 0 ? ` [${options.join(", ")}]` : "";
  return `${prefix}${typeName || FieldDescriptorProto_Type[type].toLowerCase()} ${name} = ${number}${suffix};`;
}

function enumLines({ name, values }) {
  return block(
    `enum ${name}`,
    values.map((value) => `${value.name} = ${value.number};`),
  );
}

function messageLines({ name, members, nestedEnums, nestedMessages, proto }) {
  return block(`message ${name}`, [
    members.map((each) =>
      each.kind === "oneof" ? block(`oneof ${each.name}`, each.fields.map(fieldLine)) : fieldLine(each),
    ),
    nestedEnums.map(enumLines),
    nestedMessages.map(messageLines),
    proto.extensionRange.map(({ start, end }) => `extensions ${start} to ${end - 1};`),
  ]);
}

export function printValidateProto() {
  const { package: packageName, dependency, options } = file.proto;
  const lines = [
    "// The definitions of protovalidate (https://protovalidate.com), by Buf Technologies, Inc., under the Apache",
    "// License 2.0. Printed from their compiled descriptor, and so without their comments.",
    'syntax = "proto2";',
    `package ${packageName};`,
    dependency.map((path) => `import "${path}";`),
    `option go_package = "${options.goPackage}";`,
    `option java_multiple_files = ${options.javaMultipleFiles};`,
    `option java_outer_classname = "${options.javaOuterClassname}";`,
    `option java_package = "${options.javaPackage}";`,
    file.extensions.map((extension) => block(`extend ${extension.extendee.typeName}`, [fieldLine(extension)])),
    file.enums.map(enumLines),
    file.messages.map(messageLines),
  ];
  return `${lines.flat(Infinity).join("\n")}\n`;
}
