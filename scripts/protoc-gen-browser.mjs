// A buf plugin that writes SessionService in the forms that a page downloads: tables for the light stub in JSON and in
// binary, one packed descriptor for the Connect stub, and the enums' values as constants.
import { clone, create, ScalarType, toBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { createEcmaScriptPlugin, runNodeJs } from "@bufbuild/protoplugin";

const timestamp = "google.protobuf.Timestamp";
const zeros = { [ScalarType.STRING]: '""', [ScalarType.UINT32]: "0", [ScalarType.BOOL]: "false" };

const types = `/** A plain scalar is given by its zero value, and one that may be absent by ["optional"]. */
export type Shape =
  | "" | 0 | false | Fields
  | ["optional" | "bytes" | "timestamp"] | ["list", Shape] | ["oneof", Fields]
  | ["enum", Record<string, number>, prefixLength: number];
export type Fields = { [jsonName: string]: Shape };
export type Method = { response: Fields; streams?: true };
`;

const object = (members) => `{ ${members.join(", ")} }`;

/** Each table is a constant of its own, so that a bundle has only those that its methods reach. */
function declarer(out) {
  const printed = new Set();
  return (desc, type, print) => {
    const name = desc.typeName.replaceAll(".", "_");
    if (!printed.has(name)) out.print(`const ${name}: ${type} = ${print()};`);
    printed.add(name);
    return name;
  };
}

/** The names are spelled as the client's own are, so that they cost next to nothing once gzipped. */
function enumShapeOf({ values, sharedPrefix }) {
  const entryOf = ({ localName, number }) => `"${localName.toLowerCase().replaceAll("_", "-")}": ${number}`;
  return `["enum", ${object(values.filter(({ number }) => number).map(entryOf))}, ${sharedPrefix.length}]`;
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

const binaryTypes = `/** A scalar is given by its zero value. */
export type Kind = "" | 0 | 0n | false | "bytes" | Fields;
export type Fields = { [number: number]: [name: string, kind: Kind, label?: "list" | "optional", oneof?: string] };
export type Method = { request: Fields; response: Fields; streams?: true };
`;

function printBinaryTables(out, service) {
  const declare = declarer(out);
  const kinds = { ...zeros, [ScalarType.INT32]: "0", [ScalarType.INT64]: "0n", [ScalarType.BYTES]: '"bytes"' };

  function entryOf({ number, localName, message, scalar = ScalarType.UINT32, fieldKind, oneof, proto }) {
    const parts = [`"${localName}"`, message ? fieldsOf(message) : kinds[scalar]];
    if (fieldKind === "list") parts.push('"list"');
    if (oneof || proto.proto3Optional) parts.push('"optional"');
    if (oneof) parts.push(`"${oneof.localName}"`);
    return `${number}: [${parts.join(", ")}]`;
  }

  const fieldsOf = (message) => declare(message, "Fields", () => object(message.fields.map(entryOf)));

  out.print(binaryTypes);
  printMethods(out, service, ({ input, output }) => [`request: ${fieldsOf(input)}`, `response: ${fieldsOf(output)}`]);
}

/** A bundler writes a constant in where it is used, but keeps the whole of an enum, with its names. */
function printEnums(out, service) {
  for (const { values } of filesOf(service).flatMap((file) => file.enums)) {
    for (const { name, number } of values) out.print(`export const ${name} = ${number};`);
  }
}

function filesOf(service) {
  const files = new Set([service.file]);
  for (const file of files)
    for (const each of file.dependencies) if (each.name.startsWith("sidecall/")) files.add(each);
  return [...files];
}

function printMethods(out, service, tablesOf) {
  for (const method of service.methods) {
    const { name, localName, methodKind, input, output } = method;
    checkSupported(input, true);
    checkSupported(output, false);
    const members = tablesOf(method);
    if (methodKind === "server_streaming") members.push("streams: true");
    else if (methodKind !== "unary") throw new Error(`The light stub cannot call ${name}, whose request is a stream.`);
    out.print(`export const ${localName}: Method = ${object(members)};\n`);
  }
  // Only an app's backend may post, so the client that a page has does without it.
  const forPages = service.methods.map(({ localName }) => localName).filter((name) => name !== "post");
  out.print(`export default ${object(forPages)};`);
}

/** Fails on what sdk/light would get wrong. In JSON it writes requests with no table. */
function checkSupported(message, isRequest) {
  for (const field of message.fields) {
    const { message: inner, scalar, fieldKind, localName, jsonName, proto } = field;
    const isOwn = inner?.typeName.startsWith("sidecall.");
    const isPlain = inner ? isOwn || (inner.typeName === timestamp && !isRequest) : !scalar || scalar in zeros;
    const fits = proto.proto3Optional ? scalar in zeros : isPlain || scalar === ScalarType.BYTES;
    if (!fits || fieldKind === "map" || localName !== jsonName || localName === "case") {
      throw new Error(`The light stub cannot carry ${field}. Teach sdk/light and this plugin.`);
    }
    if (isOwn) checkSupported(inner, isRequest);
  }
}

/** Base64 hides a descriptor's repeated names from gzip. As plain bytes, in one file, it takes about half as much. */
function printPacked(out, service) {
  const protos = filesOf(service).map((file) => clone(FileDescriptorProtoSchema, file.proto));
  const merged = create(FileDescriptorProtoSchema, {
    name: service.file.proto.name,
    package: service.file.proto.package,
    syntax: "proto3",
    dependency: ["google/protobuf/timestamp.proto"],
    messageType: protos.flatMap((proto) => proto.messageType),
    enumType: protos.flatMap((proto) => proto.enumType),
    service: [service.proto],
  });
  // `fileDesc` works these out again.
  for (const field of merged.messageType.flatMap((message) => message.field)) delete field.jsonName;
  const bytes = Buffer.from(toBinary(FileDescriptorProtoSchema, merged)).toString("latin1");
  const text = bytes.replace(/[^ !#-[\]-~]/g, (byte) => `\\x${Buffer.from(byte, "latin1").toString("hex")}`);
  out.print(`import { fileDesc, serviceDesc } from "@bufbuild/protobuf/codegenv2";
import { file_google_protobuf_timestamp } from "@bufbuild/protobuf/wkt";
import type { ${service.name} as Service } from "./${service.file.name.split("/").at(-1)}_pb.js";

export function unpack${service.name}(): typeof Service {
  return serviceDesc(fileDesc(btoa("${text}"), [file_google_protobuf_timestamp]), 0);
}`);
}

runNodeJs(
  createEcmaScriptPlugin({
    name: "protoc-gen-browser",
    version: "v1",
    generateTs(schema) {
      const services = schema.files.flatMap((file) => file.services);
      const service = services.find(({ typeName }) => typeName === "sidecall.v1.SessionService");
      const printers = { light: printTables, binary: printBinaryTables, packed: printPacked, enums: printEnums };
      for (const [suffix, print] of service ? Object.entries(printers) : []) {
        const out = schema.generateFile(`${service.file.name}_${suffix}.ts`);
        out.preamble(service.file);
        print(out, service);
      }
    },
  }),
);
