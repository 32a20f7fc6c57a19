import { ScalarType } from "@bufbuild/protobuf";
import { MethodOptions_IdempotencyLevel as Level } from "@bufbuild/protobuf/wkt";
import { textOf, textOfField, typesIn } from "./descriptors.mjs";

const introduction = `<!-- Generated from proto/ by \`make generate\`. Edit the comments there. -->

# API reference

Every method, message and field of Sidecall's services. [Protocol](protocol.md) has the rules that span them, and
[\`openapi.json\`](openapi.json) has this page as OpenAPI 3.1.

Over Connect, a method is \`POST <prefix>/<service>/<method>\`, with a JSON body. Fields are listed by their JSON names,
and comments use their proto names: \`session_id\` is \`sessionId\`. A response leaves out fields that have their default
value. An enum is its value's name, \`bytes\` are base64, and a \`Timestamp\` is RFC 3339 text.`;

const levels = { [Level.NO_SIDE_EFFECTS]: "It has no side effects.", [Level.IDEMPOTENT]: "It is safe to repeat." };

/** Each service with its methods and their own messages, and then the types that methods share. */
export function markdownOf(files) {
  const services = files.flatMap((file) => file.services);
  const types = typesIn(files);
  const link = (type) => (types.includes(type) ? `[${type.name}](#${type.name.toLowerCase()})` : `\`${type.name}\``);
  const isOwn = (message) => /(Request|Response)$/.test(message.name);

  function typeOf(field) {
    const named = field.message ?? field.enum;
    const value = named ? link(named) : `\`${ScalarType[field.scalar].toLowerCase()}\``;
    const prefix = { list: "list of ", map: "map of " }[field.fieldKind] ?? (field.proto.proto3Optional && "optional ");
    return `${prefix || ""}${value}`;
  }

  function typeSection(type, heading) {
    const rows =
      type.kind === "enum"
        ? type.values.map((value) => [`\`${value.name}\``, value.number, textOf(value)])
        : type.fields.map((field) => [`\`${field.jsonName}\``, typeOf(field), textOfField(field)]);
    const head = type.kind === "enum" ? ["Value", "Number", "Meaning"] : ["Field", "Type", "Meaning"];
    return [`${heading} ${type.name}`, textOf(type), rows.length > 0 ? table(head, rows) : "It has no fields."];
  }

  function methodSection(method) {
    const gives = method.methodKind === "unary" ? "gives" : "streams";
    return [
      `### ${method.name}`,
      textOf(method),
      `Takes ${link(method.input)}, and ${gives} ${link(method.output)}. ${levels[method.idempotency] ?? ""}`.trim(),
      [method.input, method.output].filter(isOwn).map((message) => typeSection(message, "####")),
    ];
  }

  const shared = types.filter((type) => !isOwn(type)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const blocks = [
    introduction,
    table(
      ["Service", "Methods"],
      services.map(({ typeName, methods }) => [
        `\`${typeName}\``,
        methods.map(({ name }) => `[${name}](#${name.toLowerCase()})`).join(", "),
      ]),
    ),
    services.map((service) => [`## ${service.typeName}`, textOf(service), service.methods.map(methodSection)]),
    "## Types",
    shared.map((type) => typeSection(type, "###")),
  ];
  return `${blocks.flat(Infinity).join("\n\n")}\n`;
}

// Not aligned, so that a longer comment changes one line.
function table(head, rows) {
  const cell = (text) => String(text).replaceAll("|", "\\|").replace(/\n+/g, " ");
  return [head, head.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`).join("\n");
}
