import type { DescMessage, DescMethodServerStreaming, MessageShape } from "@bufbuild/protobuf";
import { Code, ConnectError, createContextValues } from "@connectrpc/connect";
import {
  assertByteStreamRequest,
  createMethodSerializationLookup,
  encodeEnvelope,
  pipeTo,
  sinkAll,
  transformParseEnvelope,
  transformSplitEnvelope,
  type UniversalHandler,
  type UniversalServerRequest,
} from "@connectrpc/connect/protocol";
import {
  contentTypeStreamJson,
  contentTypeStreamProto,
  createEndStreamSerialization,
  endStreamFlag,
  headerStreamEncoding,
  headerTimeout,
  parseContentType,
} from "@connectrpc/connect/protocol-connect";
import type { StreamContext } from "../commands/service.js";
import { smallBodyBytes } from "./body-room.js";
import type { Reply } from "./http.js";

const endOfStream = createEndStreamSerialization(undefined);

/**
 * Serves a server stream with Connect's codecs but without its pipeline, whose nested generators
 * cost CPU for each message and take a third of the memory of each open stream. A request that
 * needs more of the pipeline (gRPC, a compressed request, a deadline) goes to `general`, which runs the
 * same `implementation`.
 */
export function withLeanStream<Input extends DescMessage, Output extends DescMessage>(
  general: UniversalHandler,
  method: DescMethodServerStreaming<Input, Output>,
  implementation: (request: MessageShape<Input>, context: StreamContext) => AsyncIterable<MessageShape<Output>>,
): UniversalHandler {
  const codecs = createMethodSerializationLookup(method, undefined, undefined, {
    readMaxBytes: smallBodyBytes,
    writeMaxBytes: 0xffffffff,
  });

  async function readRequest(body: AsyncIterable<Uint8Array>, binary: boolean): Promise<MessageShape<Input>> {
    const parse = transformParseEnvelope(codecs.getI(binary));
    const [request] = await pipeTo(body, framed, transformSplitEnvelope(smallBodyBytes), parse, only, sinkAll());
    if (!request) throw new ConnectError("the request has no message", Code.InvalidArgument);
    return request;
  }

  async function* respond(messages: Promise<AsyncIterable<MessageShape<Output>>>, binary: boolean) {
    let error: ConnectError | undefined;
    try {
      const codec = codecs.getO(binary);
      for await (const message of await messages) {
        yield encodeEnvelope(0, codec.serialize(message));
      }
    } catch (thrown) {
      error = thrown instanceof ConnectError ? thrown : new ConnectError("internal error", Code.Internal);
    }
    yield encodeEnvelope(endStreamFlag, endOfStream.serialize({ metadata: new Headers(), error }));
  }

  const handle = async (request: UniversalServerRequest): Promise<Reply> => {
    const { header, contextValues: values = createContextValues(), signal } = request;
    const type = parseContentType(header.get("Content-Type"));
    if (!type?.stream || header.has(headerStreamEncoding) || header.has(headerTimeout)) return general(request);
    assertByteStreamRequest(request);
    // Read here, so that an open stream does not keep the body's readers alive. `respond` reports a failure.
    const messages = readRequest(request.body, type.binary).then((input) => implementation(input, { values, signal }));
    await messages.catch(() => {});
    return {
      status: 200,
      header: new Headers({ "Content-Type": type.binary ? contentTypeStreamProto : contentTypeStreamJson }),
      isPlainStream: true,
      body: respond(messages, type.binary),
    };
  };
  return Object.assign(handle, general);
}

/** Connect would read the first letters of a bare message as a length, and call it too large. */
async function* framed(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let flags: number | undefined;
  for await (const chunk of body) {
    flags ??= chunk[0];
    if (flags) {
      const advice = "a zero byte and its length in four bytes, big-endian. Poll takes a bare message";
      throw new ConnectError(`a stream's request must begin with ${advice}`, Code.InvalidArgument);
    }
    yield chunk;
  }
}

async function* only<Message>(messages: AsyncIterable<Message>): AsyncGenerator<Message> {
  let count = 0;
  for await (const message of messages) {
    if (count++ > 0) throw new ConnectError("the request has more than one message", Code.InvalidArgument);
    yield message;
  }
}
