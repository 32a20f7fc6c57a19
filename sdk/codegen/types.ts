import type { DescField, DescMessage } from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence } from "@bufbuild/protobuf/wkt";
import type { GeneratedFile, Printable } from "@bufbuild/protoplugin";
import { commentOf } from "../protobuf/comments.js";
import { isNullValue, scalarKindOf, specialNameOf, type ValueType, valueTypeOf } from "../protobuf/descriptors.js";
import { requiredFields } from "../protobuf/rules.js";
import type { Namer } from "./names.js";

/**
 * The two forms of a message's ProtoJSON. Code is handed the "checked" one, in which fields without
 * presence are filled in. It hands over the "given" one, in which all that is not required may be left out.
 */
export type Form = "checked" | "given";

/** Declares in `page` a TypeScript type for each message that is asked for, and for all that those lead to. */
export function createTypes(page: GeneratedFile, name: Namer) {
  const declared = new Map<string, { message: DescMessage; form: Form; identifier: string }>();

  /** With `from`, the type is imported from there. */
  function typeOf(type: ValueType, form: Form, out: GeneratedFile, from?: string): Printable {
    if (type.enum) {
      return isNullValue(type.enum) ? "null" : `(${type.enum.values.map((value) => `"${value.name}"`).join(" | ")})`;
    }
    if (!type.message) {
      const int64 = form === "given" ? "(string | number)" : "string";
      const types = { string: "string", bytes: "string", boolean: "boolean", float: "number", int32: "number", int64 };
      return types[scalarKindOf(type.scalar)];
    }
    const { message } = type;
    const json = form === "given" ? "unknown" : out.import("JsonValue", "sidecall/protobuf", true);
    const special = specialNameOf(message);
    if (special === "Value") return json;
    if (special === "ListValue") return [json, "[]"];
    if (special === "Struct") return ["{ [key: string]: ", json, " }"];
    if (special === "Any") return ['{ "@type": string; [key: string]: ', json, " }"];
    if (special) return "string";
    const key = `${message.typeName} ${form}`;
    const entry = declared.get(key) ?? { message, form, identifier: name.type(wantedName(message, form)) };
    declared.set(key, entry);
    return from ? out.import(entry.identifier, from, true) : entry.identifier;
  }

  function printField(field: DescField, form: Form): void {
    const value = typeOf(valueTypeOf(field), form, page);
    const list = form === "given" ? ["readonly ", value, "[]"] : [value, "[]"];
    const type =
      field.fieldKind === "list" ? list : field.fieldKind === "map" ? ["{ [key: string]: ", value, " }"] : value;
    const isFilled = form === "checked" && field.presence === FeatureSet_FieldPresence.IMPLICIT;
    const isPresent = isFilled || requiredFields(field.parent).includes(field);
    if (commentOf(field)) page.print(page.jsDoc(commentOf(field), "  "));
    page.print("  ", JSON.stringify(field.jsonName), isPresent ? ": " : "?: ", type, ";");
  }

  return {
    of(message: DescMessage, form: Form, out: GeneratedFile, from?: string): Printable {
      const type = typeOf(valueTypeOf({ message }), form, out, from);
      // A handler with nothing to say need not return an empty object.
      return form === "given" && message.fields.length === 0 ? [type, " | void"] : type;
    },
    print(): void {
      // The iterator also visits the types that printing these asks for.
      for (const { message, form, identifier } of declared.values()) {
        page.print();
        page.print(page.jsDoc(commentOf(message) || message.typeName));
        page.print(page.export("type", identifier), " = {");
        for (const field of message.fields) printField(field, form);
        if (message.fields.length === 0) page.print("  [key: string]: never;");
        page.print("};");
      }
    },
  };
}

function wantedName({ typeName, file }: DescMessage, form: Form): string {
  const local = typeName.slice((file.proto.package && file.proto.package.length + 1) || 0);
  return local.replaceAll(".", "_") + (form === "given" ? "Init" : "");
}
