// A buf plugin that writes the tables by which the light stub reads SessionService's responses.
import { ScalarType } from "@bufbuild/protobuf";
import { createEcmaScriptPlugin, runNodeJs } from "@bufbuild/protoplugin";

const timestamp = "google.protobuf.Timestamp";
const zeros = { [ScalarType.STRING]: '""', [ScalarType.UINT32]: "0", [ScalarType.BOOL]: "false" };

/** Only an app's backend may call these, so the client that a page has does without them. */
const forBackends = ["Post", "UpdateWidget", "SettleCall", "ReportProgress"];

const types = `/** A plain scalar is given by its zero value, and one that may be absent by ["optional"]. */
export type Shape =
  | "" | 0 | false | Fields
  | ["optional" | "bytes" | "timestamp"] | ["list", Shape] | ["oneof", Fields]
  | ["enum", Record<string, number>];
export type Fields = { [jsonName: string]: Shape };
export type Method = { response: Fields; streams?: true };
`;

const object = (members) => `{ ${members.join(", ")} }`;

/** Each table is a constant of its own, which all that use it share. */
function declarer(out) {
  const printed = new Set();
  return (desc, type, print) => {
    const name = desc.typeName.replaceAll(".", "_");
    if (!printed.has(name)) out.print(`const ${name}: ${type} = ${print()};`);
    printed.add(name);
    return name;
  };
}

function enumShapeOf({ values }) {
  return `["enum", ${object(values.filter(({ number }) => number).map(({ name, number }) => `${name}: ${number}`))}]`;
}

function printTables(out, service) {
  const declare = declarer(out);

  function shapeOf(field) {
    const { message, enum: enumeration, scalar, proto } = field;
    if (message?.typeName === timestamp) return '["timestamp"]';
    if (message) return fieldsOf(message);
    if (scalar === ScalarType.BYTES) return '["bytes"]';
    if (!enumeration) return proto.proto3Optional ? '["optional"]' : zeros[scalar];
    return declare(enumeration, "Shape", () => enumShapeOf(enumeration));
  }

  function memberOf(member) {
    if (member.kind === "oneof") return `${member.localName}: ["oneof", ${object(member.fields.map(memberOf))}]`;
    return `${member.localName}: ${member.fieldKind === "list" ? `["list", ${shapeOf(member)}]` : shapeOf(member)}`;
  }

  const fieldsOf = (message) => declare(message, "Fields", () => object(message.members.map(memberOf)));

  out.print(types);
  printMethods(out, service, ({ output }) => [`response: ${fieldsOf(output)}`]);
}

function printMethods(out, service, tablesOf) {
  const forPages = service.methods.filter(({ name }) => !forBackends.includes(name));
  for (const method of forPages) {
    const { name, localName, methodKind, input, output } = method;
    checkSupported(input, true);
    checkSupported(output, false);
    const members = tablesOf(method);
    if (methodKind === "server_streaming") members.push("streams: true");
    else if (methodKind !== "unary") throw new Error(`The light stub cannot call ${name}, whose request is a stream.`);
    out.print(`export const ${localName}: Method = ${object(members)};\n`);
  }
  out.print(`export default ${object(forPages.map(({ localName }) => localName))};`);
}

/** Fails on what sdk/light would get wrong. In JSON it writes requests with no table. */
function checkSupported(message, isRequest) {
  for (const field of message.fields) {
    const { message: inner, scalar, fieldKind, localName, jsonName, proto } = field;
    const isOwn = inner?.typeName.startsWith("sidecall.");
    const isPlain = inner ? isOwn || (inner.typeName === timestamp && !isRequest) : !scalar || scalar in zeros;
    const fits = proto.proto3Optional
      ? scalar in zeros || scalar === ScalarType.DOUBLE
      : isPlain || scalar === ScalarType.BYTES;
    if (!fits || fieldKind === "map" || localName !== jsonName || localName === "case") {
      throw new Error(`The light stub cannot carry ${field}. Teach sdk/light and this plugin.`);
    }
    if (isOwn) checkSupported(inner, isRequest);
  }
}

runNodeJs(
  createEcmaScriptPlugin({
    name: "protoc-gen-light",
    version: "v1",
    generateTs(schema) {
      const services = schema.files.flatMap((file) => file.services);
      const service = services.find(({ typeName }) => typeName === "sidecall.v1.SessionService");
      if (!service) return;
      const out = schema.generateFile(`${service.file.name}_light.ts`);
      out.preamble(service.file);
      printTables(out, service);
    },
  }),
);
