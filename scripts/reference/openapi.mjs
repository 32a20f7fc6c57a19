import { ScalarType } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { codeToString } from "@connectrpc/connect/protocol-connect";
import { textOf, textOfField, typesIn } from "./descriptors.mjs";

const description = `Sidecall's services, as JSON over the Connect protocol. A response leaves out fields that have their \
default value. Later versions add fields and enum values, so a client must skip those that it does not know.`;

const streamNote = `This is a Connect stream, which generated OpenAPI clients cannot read. The request and each message \
follow five bytes: one of flags, and a big-endian length. The last message holds any error.`;

const scalars = {
  [ScalarType.STRING]: { type: "string" },
  [ScalarType.BOOL]: { type: "boolean" },
  [ScalarType.BYTES]: { type: "string", contentEncoding: "base64" },
  [ScalarType.DOUBLE]: { type: "number", format: "double" },
  [ScalarType.FLOAT]: { type: "number", format: "float" },
  [ScalarType.INT32]: { type: "integer", format: "int32" },
  // Generators make a signed type of each format, and a uint32 does not fit in an int32.
  [ScalarType.UINT32]: { type: "integer", format: "int64", minimum: 0, maximum: 2 ** 32 - 1 },
  [ScalarType.INT64]: { type: "string", pattern: "^-?[0-9]+$" },
  [ScalarType.UINT64]: { type: "string", pattern: "^[0-9]+$" },
};

const wellKnown = {
  "google.protobuf.Timestamp": { type: "string", format: "date-time" },
  "google.protobuf.Duration": { type: "string", pattern: "^-?[0-9]+(\\.[0-9]{1,9})?s$" },
};

const header = (name, description) => ({ type: "apiKey", in: "header", name, description });

const securitySchemes = {
  bearer: { type: "http", scheme: "bearer", description: "The app's own credential, or a secret key." },
  key: header("Sidecall-Key", "A publishable key, which also needs the Origin header, or a secret key."),
  user: header("Sidecall-User", "With a secret key: the id of the user to act for, percent-encoded."),
  visitor: header("Sidecall-Visitor", "With a publishable key: a random secret of 22 to 128 letters, digits, - and _."),
  management: { type: "http", scheme: "bearer", description: "A management token." },
};

/** The server's `authenticate` decides, and may read a cookie instead. */
const userSecurity = [
  { bearer: [] },
  { bearer: [], user: [] },
  { key: [], visitor: [] },
  { key: [], bearer: [] },
  { key: [], user: [] },
  {},
];

const reference = (name) => ({ $ref: `#/components/schemas/${name}` });

const errorSchema = {
  type: "object",
  description: "Act on the code and on the reason in the details, and never on the message.",
  required: ["code"],
  properties: {
    code: { type: "string", enum: Object.values(Code).filter(Number.isInteger).map(codeToString) },
    message: { type: "string", description: "The cause, in English." },
    details: {
      type: "array",
      items: {
        type: "object",
        properties: {
          type: { type: "string", description: 'The full name of a message: "sidecall.v1.ErrorDetail".' },
          value: { type: "string", description: "The message in binary, as base64 with no padding." },
          debug: { ...reference("ErrorDetail"), description: "The same message, as JSON." },
        },
      },
    },
  },
};

const errorResponse = {
  description: "The request failed.",
  headers: {
    "Retry-After": { description: "With ERROR_REASON_RATE_LIMITED: the seconds to wait.", schema: { type: "integer" } },
  },
  content: { "application/json": { schema: reference("ConnectError") } },
};

export function openApiOf(files, version) {
  const services = files.flatMap((file) => file.services);
  const methods = services.flatMap((service) => service.methods);
  const schemas = { ConnectError: errorSchema };
  for (const type of typesIn(files.filter(({ name }) => name !== "sidecall/v1/options"))) {
    // Short names make readable generated clients, and the reference page's anchors need them to differ too.
    if (schemas[type.name]) throw new Error(`Two types are named ${type.name}. Rename ${type.typeName}.`);
    schemas[type.name] = type.kind === "enum" ? enumSchema(type) : messageSchema(type);
  }
  return {
    openapi: "3.1.0",
    info: { title: "Sidecall", version, description, license: { name: "MIT", identifier: "MIT" } },
    servers: [{ url: "http://127.0.0.1:8080", description: "Replace it with your server's URL and `prefix`." }],
    tags: services.map((service) => ({ name: service.name, description: textOf(service) })),
    paths: Object.fromEntries(methods.map((each) => [`/${each.parent.typeName}/${each.name}`, pathOf(each)])),
    components: { schemas, responses: { Error: errorResponse }, securitySchemes },
  };
}

function pathOf(method) {
  const isUnary = method.methodKind === "unary";
  const content = ({ name }) => ({
    [isUnary ? "application/json" : "application/connect+json"]: { schema: reference(name) },
  });
  const post = {
    operationId: method.name,
    tags: [method.parent.name],
    summary: method.name,
    description: isUnary ? textOf(method) : `${textOf(method)}\n\n${streamNote}`,
    security: method.parent.file.proto.package === "sidecall.v1" ? userSecurity : [{ management: [] }],
    requestBody: { required: true, content: content(method.input) },
    responses: {
      200: { description: textOf(method.output), content: content(method.output) },
      default: { $ref: "#/components/responses/Error" },
    },
  };
  return { post };
}

function enumSchema(type) {
  const meanings = type.values.map((value) => `- ${value.name}: ${textOf(value)}`).join("\n");
  return { type: "string", description: `${textOf(type)}\n\n${meanings}`, enum: type.values.map(({ name }) => name) };
}

function messageSchema(type) {
  const properties = type.fields.map((each) => [
    each.jsonName,
    { ...fieldSchema(each), description: textOfField(each) },
  ]);
  return { type: "object", description: textOf(type), properties: Object.fromEntries(properties) };
}

function fieldSchema(field) {
  const named = field.message ?? field.enum;
  const isOurs = named?.typeName.startsWith("sidecall.");
  const value = isOurs ? reference(named.name) : named ? wellKnown[named.typeName] : scalars[field.scalar];
  if (!value) throw new Error(`Add the JSON form of the type of ${field} to ${import.meta.url}.`);
  if (field.fieldKind === "list") return { type: "array", items: value };
  return field.fieldKind === "map" ? { type: "object", additionalProperties: value } : value;
}
