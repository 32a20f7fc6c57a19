import type { DescField, DescMessage } from "@bufbuild/protobuf";
import type { ToolOptions } from "../../gen/ts/sidecall/v1/options_pb.js";
import type { ToolSpec } from "../contract/tool.js";

/** The annotations that name a request's fields, as the functions and JSON names that a contract has. */
export function consentFrom(
  { summary, editable, remember, rememberBy }: ToolOptions,
  request: DescMessage,
): Pick<ToolSpec, "summary" | "editable" | "remember"> {
  const readers = rememberBy.map((path) => readerOf("remember_by", request, path));
  // With one field a person reads its value. Several are quoted, so that no two lists of values read the same.
  const covers = (input: unknown): string =>
    readers.map((read) => (readers.length > 1 ? JSON.stringify(read(input) ?? "") : textOf(read(input)))).join(", ");
  return {
    summary: summary ? templateOf(summary, request) : undefined,
    editable: editable.length > 0 ? editable.map((name) => fieldOf("editable", request, name).jsonName) : undefined,
    remember: readers.length > 0 ? covers : remember || undefined,
  };
}

function templateOf(template: string, request: DescMessage): (input: unknown) => string {
  const parts = template
    .split(/\{([^{}]*)\}/)
    .map((part, index) => (index % 2 === 0 ? () => part : readerOf("summary", request, part)));
  return (input) => parts.map((read) => [read(input)].flat().map(textOf).join(", ")).join("");
}

/** Reads a path such as "customer.name" from a request's JSON. */
function readerOf(option: string, request: DescMessage, path: string): (input: unknown) => unknown {
  let message: DescMessage | undefined = request;
  const names = path.split(".").map((name) => {
    const field: DescField = fieldOf(option, message, name);
    message = field.fieldKind === "message" ? field.message : undefined;
    return field.jsonName;
  });
  return (input) => names.reduce((value, name) => Object(value)[name], input);
}

function fieldOf(option: string, message: DescMessage | undefined, name: string): DescField {
  const field = message?.fields.find((each) => each.name === name || each.jsonName === name);
  if (!field) throw new Error(`its ${option} names the field "${name}", which its request does not have`);
  return field;
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
