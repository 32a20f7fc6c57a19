import {
  type AnyDesc,
  create,
  createFileRegistry,
  createRegistry,
  type DescEnum,
  type DescField,
  type DescFile,
  type DescMessage,
  type Registry,
  ScalarType,
} from "@bufbuild/protobuf";
import { type FileDescriptorProto, FileDescriptorSetSchema, isWrapperDesc } from "@bufbuild/protobuf/wkt";
import { isJsonObject, type JsonObject } from "../contract/schema.js";

/** What one value of a field is: the field's own, an element of its list or a value in its map. */
export type ValueType =
  | { scalar: ScalarType; enum?: undefined; message?: undefined }
  | { enum: DescEnum; scalar?: undefined; message?: undefined }
  | { message: DescMessage; scalar?: undefined; enum?: undefined };

/** A wrapper such as StringValue is its scalar in JSON, and takes that scalar's rules. */
export function valueTypeOf(holder: DescField | { message: DescMessage }): ValueType {
  if (!holder.message) return holder as ValueType;
  const { message } = holder;
  return isWrapperDesc(message) ? { scalar: message.fields[0].scalar } : { message };
}

/** The well-known types whose JSON is not an object of their fields. */
export const specialMessages = ["Timestamp", "Duration", "FieldMask", "Struct", "Value", "ListValue", "Any"] as const;

export function specialNameOf({ typeName, name }: DescMessage): (typeof specialMessages)[number] | undefined {
  return typeName === `google.protobuf.${name}` ? specialMessages.find((each) => each === name) : undefined;
}

export function isNullValue({ typeName }: DescEnum): boolean {
  return typeName === "google.protobuf.NullValue";
}

export function scalarKindOf(scalar: ScalarType): "string" | "bytes" | "boolean" | "float" | "int32" | "int64" {
  if (scalar === ScalarType.STRING) return "string";
  if (scalar === ScalarType.BYTES) return "bytes";
  if (scalar === ScalarType.BOOL) return "boolean";
  if (scalar === ScalarType.FLOAT || scalar === ScalarType.DOUBLE) return "float";
  return ScalarType[scalar].endsWith("64") ? "int64" : "int32";
}

/** A message and all that its fields lead to, less those with JSON of their own. */
export function reachableFrom(root: DescMessage, fieldsOf: (message: DescMessage) => DescField[]): DescMessage[] {
  const found = new Set<DescMessage>();
  const visit = (holder: DescField | { message: DescMessage }): void => {
    const { message } = valueTypeOf(holder);
    if (message && !specialNameOf(message)) found.add(message);
  };
  visit({ message: root });
  // A set's iterator also visits what is added on the way.
  for (const message of found) fieldsOf(message).forEach(visit);
  return [...found];
}

/** The file, and then all that it imports. */
export function withImports(file: DescFile): DescFile[] {
  const files = new Set([file]);
  for (const each of files) for (const imported of each.dependencies) files.add(imported);
  return [...files];
}

/** The files may be in any order. */
export function registryFromProtos(protos: readonly FileDescriptorProto[]): Registry {
  // Given a file and a way to find its imports, protobuf-es adds them in an order that fails on a diamond.
  const unread = new Map(protos.map((proto) => [proto.name, proto]));
  const ordered: FileDescriptorProto[] = [];
  function add(path: string): void {
    const proto = unread.get(path);
    if (!proto) return;
    unread.delete(path);
    proto.dependency.forEach(add);
    ordered.push(proto);
  }
  for (const { name } of protos) add(name);
  return createFileRegistry(create(FileDescriptorSetSchema, { file: ordered }));
}

/** The type that an Any's JSON says it holds. */
export function packedTypeOf(any: JsonObject, registry: Registry): DescMessage | undefined {
  return registry.getMessage(String(any["@type"]).split("/").pop() ?? "");
}

/** Takes fields out of a message's canonical JSON, at any depth. Clearing them in the message would show false zeros. */
export function removeFields(
  message: DescMessage,
  json: unknown,
  registry: Registry,
  isRemoved: (field: DescField) => boolean,
): void {
  if (!isJsonObject(json)) return;
  const packed = specialNameOf(message) === "Any" && packedTypeOf(json, registry);
  if (packed) removeFields(packed, specialNameOf(packed) ? json.value : json, registry, isRemoved);
  if (specialNameOf(message)) return;
  // An extension's JSON name is its full name in brackets. It has a field's options and type.
  const extensions = Object.keys(json).flatMap((name) => registry.getExtension(name.slice(1, -1)) ?? []);
  for (const field of [...message.fields, ...extensions] as DescField[]) {
    if (isRemoved(field)) delete json[field.jsonName];
    const value = json[field.jsonName];
    if (!field.message || !value) continue;
    const values = field.fieldKind === "message" ? [value] : Object.values(value);
    for (const each of values) removeFields(field.message, each, registry, isRemoved);
  }
}

/** Keeps what `make` gave for each descriptor. */
export function cached<Desc extends AnyDesc, Value>(make: (desc: Desc) => Value): (desc: Desc) => Value {
  const values = new WeakMap<Desc, Value>();
  return (desc) => {
    if (!values.has(desc)) values.set(desc, make(desc));
    return values.get(desc) as Value;
  };
}

/** The types that a file can name, for Any and for predefined rules. */
export const registryOf = cached((file: DescFile): Registry => createRegistry(...withImports(file)));
