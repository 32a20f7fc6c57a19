import type { DescField, DescMessage } from "@bufbuild/protobuf";
import type { GeneratedFile, Printable } from "@bufbuild/protoplugin";
import { messagesIn, shapeOf, type Use } from "../protobuf/behavior.js";
import { commentOf } from "../protobuf/comments.js";
import { isNullValue, scalarKindOf, specialNameOf, type ValueType, valueTypeOf } from "../protobuf/descriptors.js";
import { isAlwaysSet } from "../protobuf/json-schema.js";
import type { Namer } from "./names.js";

/**
 * The two forms of a message's ProtoJSON. Code is handed the "checked" one, in which fields without
 * presence are filled in. It hands over the "given" one, in which all that is not required may be left out.
 */
type Form = "checked" | "given";

export interface View {
  form: Form;
  use: Use;
}

/** Declares in `page` a TypeScript type for each message that is asked for, and for all that those lead to. */
export function createTypes(page: GeneratedFile, name: Namer) {
  const declared = new Map<string, { message: DescMessage; view: View; identifier: string }>();
  const plainlyNamed = new Set<string>();

  /** Uses share a type, unless `google.api.field_behavior` sets them apart. Then each later one's name says its use. */
  function identifierOf(message: DescMessage, view: View): string {
    const plain = `${message.typeName} ${view.form}`;
    const key = `${plain} ${membersOf(message, view)}`;
    const suffix = plainlyNamed.has(plain) ? `_${view.use}` : "";
    const entry = declared.get(key) ?? {
      message,
      view,
      identifier: name.type(wantedName(message, view.form) + suffix),
    };
    declared.set(key, entry);
    plainlyNamed.add(plain);
    return entry.identifier;
  }

  /** With `from`, the type is imported from there. */
  function typeOf(type: ValueType, view: View, out: GeneratedFile, from?: string): Printable {
    const { form } = view;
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
    const identifier = identifierOf(message, view);
    return from ? out.import(identifier, from, true) : identifier;
  }

  function printField(field: DescField, view: View): void {
    const value = typeOf(valueTypeOf(field), view, page);
    const list = view.form === "given" ? ["readonly ", value, "[]"] : [value, "[]"];
    const type =
      field.fieldKind === "list" ? list : field.fieldKind === "map" ? ["{ [key: string]: ", value, " }"] : value;
    if (commentOf(field)) page.print(page.jsDoc(commentOf(field), "  "));
    page.print("  ", JSON.stringify(field.jsonName), separatorOf(field, view), type, ";");
  }

  return {
    of(message: DescMessage, view: View, out: GeneratedFile, from?: string): Printable {
      const type = typeOf(valueTypeOf({ message }), view, out, from);
      // A handler with nothing to say need not return an empty object.
      return view.form === "given" && shapeOf(message, view.use).fields.length === 0 ? [type, " | void"] : type;
    },
    print(): void {
      // The iterator also visits the types that printing these asks for.
      for (const { message, view, identifier } of declared.values()) {
        const { fields } = shapeOf(message, view.use);
        page.print();
        page.print(page.jsDoc(commentOf(message) || message.typeName));
        page.print(page.export("type", identifier), " = {");
        for (const field of fields) printField(field, view);
        if (fields.length === 0) page.print("  [key: string]: never;");
        page.print("};");
      }
    },
  };
}

function separatorOf(field: DescField, { use, form }: View): string {
  return isAlwaysSet(field, use, form === "checked") ? ": " : "?: ";
}

/** Equal for two views in which a message has the same type. */
function membersOf(root: DescMessage, view: View): string {
  const fields = messagesIn(root, view.use).flatMap((message) => shapeOf(message, view.use).fields);
  return fields.map((field) => field.number + separatorOf(field, view)).join("");
}

function wantedName({ typeName, file }: DescMessage, form: Form): string {
  const local = typeName.slice((file.proto.package && file.proto.package.length + 1) || 0);
  return local.replaceAll(".", "_") + (form === "given" ? "Init" : "");
}
