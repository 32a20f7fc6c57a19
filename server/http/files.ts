import { clone, createFileRegistry, type DescMethod, type Message } from "@bufbuild/protobuf";
import { FieldDescriptorProto_Type, FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import type { UniversalHandler, UniversalServerRequest } from "@connectrpc/connect/protocol";
import type { Budget, Holder } from "../budget.js";
import { type StreamContext, userKey } from "../commands/service.js";
import type { Reply } from "./http.js";

type WithData<Data> = Partial<Message> & { data?: Data };

export type FileMethod<Data = Uint8Array> = (
  request: WithData<Data>,
  context: StreamContext,
) => Promise<WithData<Data>>;

/**
 * Serves a method whose messages hold a file in `data`. For JSON that field is read and written as a string, which on
 * the wire it is, and Node does the base64. Protobuf's own takes a second and 400 MB for a file of 10 MB.
 */
export function withNativeBase64(
  method: DescMethod,
  implementation: FileMethod,
  handlerOf: (method: DescMethod, implementation: unknown) => UniversalHandler,
): UniversalHandler {
  const general = handlerOf(method, implementation);
  let forJson: UniversalHandler | undefined;
  const withText: FileMethod<string> = async (request, context) => {
    const response = await implementation({ ...request, data: bytesFromBase64(request.data ?? "") }, context);
    const { data } = response;
    return { ...response, data: data && Buffer.from(data.buffer, data.byteOffset, data.length).toString("base64") };
  };
  const handle = (request: UniversalServerRequest) => {
    const encoding =
      request.method === "GET" ? new URL(request.url).searchParams.get("encoding") : request.header.get("Content-Type");
    if (!/^[^;]*json/i.test(encoding ?? "")) return general(request);
    forJson ??= handlerOf(withBytesAsText(method), withText);
    return forJson(request);
  };
  return Object.assign(handle, general);
}

/** Has each download wait for room, which it holds until its reader has taken it all. */
export function withDownloadRoom(handler: UniversalHandler, budget: Budget, maxBytes: number): UniversalHandler {
  const handle = async (request: UniversalServerRequest): Promise<Reply> => {
    const hold = await budget.take(request.contextValues?.get(userKey) as Holder, maxBytes, request.signal);
    try {
      const reply = await handler(request);
      hold.shrinkTo(Number(reply.header?.get("Content-Length") ?? maxBytes));
      return { ...reply, isBudgeted: true, onEnd: hold.release };
    } catch (error) {
      hold.release();
      throw error;
    }
  };
  return Object.assign(handle, handler);
}

function withBytesAsText({ parent: { file, typeName }, localName }: DescMethod): DescMethod {
  const proto = clone(FileDescriptorProtoSchema, file.proto);
  proto.dependency = file.dependencies.map((each) => each.proto.name);
  for (const field of proto.messageType.flatMap((message) => message.field)) {
    if (field.type === FieldDescriptorProto_Type.BYTES) field.type = FieldDescriptorProto_Type.STRING;
  }
  const registry = createFileRegistry(proto, (name) => file.dependencies.find((each) => each.proto.name === name));
  return registry.getService(typeName)?.method[localName] as DescMethod;
}

function bytesFromBase64(text: string): Uint8Array {
  const bytes = Buffer.from(text, "base64");
  // Node skips what is not base64, which shows in the length. Only line breaks and spaces may be skipped.
  const isWhole = (digits: string): boolean => bytes.length === Buffer.byteLength(digits, "base64");
  if (isWhole(text) || isWhole(text.replace(/\s+/g, ""))) return bytes;
  throw new ConnectError("data is not base64", Code.InvalidArgument);
}
