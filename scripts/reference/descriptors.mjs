import { nestedTypes } from "@bufbuild/protobuf/reflect";
import { getComments } from "@bufbuild/protoplugin";

/** An element's comment as Markdown, with each paragraph and list item on one line. */
export function textOf(desc) {
  const lines = (getComments(desc).leading ?? "").split("\n").map((line) => line.trim());
  return lines
    .filter((line) => !line.startsWith("buf:lint:"))
    .join("\n")
    .trim()
    .replace(/(?<!\n)\n(?!\n|- )/g, " ")
    .replace(/^(?!- )(.+)\n- /gm, "$1\n\n- ")
    .replace(/[<*]/g, "\\$&");
}

/** A field's comment, and the rule of its oneof, which JSON does not show. */
export function textOfField(field) {
  if (!field.oneof) return textOf(field);
  const names = field.oneof.fields.map(({ jsonName }) => jsonName).join(", ");
  const isFirst = field.oneof.fields[0] === field;
  const rule = isFirst ? `Only one of ${names} is set. ${textOf(field.oneof)}` : "";
  return `${textOf(field)} ${rule}`.trim();
}

/** The messages and enums of these files. */
export function typesIn(files) {
  return files.flatMap((file) => [...nestedTypes(file)]).filter(({ kind }) => kind === "message" || kind === "enum");
}
