// The little of Connect and gRPC that it takes to tamper with a response on its way out.
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Http2ServerResponse } from "node:http2";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { type DescMessage, type DescMethod, fromBinary, fromJsonString, type Message } from "@bufbuild/protobuf";
import { encodeEnvelope } from "@connectrpc/connect/protocol";

export interface Outgoing {
  message: Message;
  /** As the server wrote it. */
  bytes: Uint8Array;
  binary: boolean;
  /** Makes an encoded message ready to be written. */
  frame(encoded: Uint8Array): Uint8Array;
}

export interface Tampered {
  bytes: Uint8Array;
  thenCut?: boolean;
  delayMs?: number;
}

type Write = (chunk: Uint8Array, encoding?: unknown, callback?: () => void) => boolean;

const compressedFlag = 1;
const endOfStreamFlag = 2;
const isEnveloped = (type: string): boolean => /connect|grpc/.test(type);
const isBinary = (type: string): boolean => !type.endsWith("json");
const hasFlag = (chunk: Uint8Array, flag: number): boolean => ((chunk[0] ?? 0) & flag) !== 0;

/** Cuts the whole connection, as a network does. */
export function cut(response: ServerResponse | Http2ServerResponse): void {
  ("stream" in response ? response.stream.session : response)?.destroy();
}

function decode(schema: DescMessage, type: string, chunk: Uint8Array, isCompressed = false): Message {
  const body = isEnveloped(type) ? chunk.subarray(5) : chunk;
  const plain = (isEnveloped(type) ? hasFlag(chunk, compressedFlag) : isCompressed) ? gunzipSync(body) : body;
  if (isBinary(type)) return fromBinary(schema, plain);
  return fromJsonString(schema, Buffer.from(plain).toString(), { ignoreUnknownFields: true });
}

/** Uses up the request's body. */
export async function readRequest(request: IncomingMessage, method: DescMethod): Promise<Message> {
  const { "content-type": type = "", "content-encoding": encoding } = request.headers;
  return decode(method.input, type, await buffer(request), encoding === "gzip");
}

/** Passes each message of a successful response through `tamper`. The server writes one message at a time. */
export function tamperWith(response: ServerResponse, method: DescMethod, tamper: (outgoing: Outgoing) => Tampered) {
  const writeHead = response.writeHead.bind(response);
  const write = response.write.bind(response) as Write;
  let type = "";
  let isCompressed = false;
  let isCut = false;

  const writeTampered: Write = (chunk, encoding, callback) => {
    if (isCut) return true;
    if (isEnveloped(type) && hasFlag(chunk, endOfStreamFlag)) return write(chunk, encoding, callback);
    const { bytes, thenCut, delayMs } = tamper({
      message: decode(method.output, type, chunk, isCompressed),
      bytes: chunk,
      binary: isBinary(type),
      frame: (encoded) => (isEnveloped(type) ? encodeEnvelope(0, encoded) : isCompressed ? gzipSync(encoded) : encoded),
    });
    if (delayMs) {
      setTimeout(() => response.writableEnded || write(bytes), delayMs);
      return write(new Uint8Array(), encoding, callback);
    }
    if (!thenCut) return write(bytes, encoding, callback);
    isCut = true;
    response.end = () => response;
    // Writing nothing would still send the head.
    if (bytes.length === 0) cut(response);
    else write(bytes, () => cut(response));
    return true;
  };

  function watchHead(status: number, { "content-length": _, ...headers }: OutgoingHttpHeaders = {}) {
    type = String(headers["content-type"]);
    isCompressed = headers["content-encoding"] === "gzip";
    if (status === 200) Object.assign(response, { write: writeTampered });
    return writeHead(status, headers);
  }

  Object.assign(response, { writeHead: watchHead });
}
