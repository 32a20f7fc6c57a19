// The little of Connect and gRPC that it takes to tamper with a response on its way out.
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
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
}

const compressedFlag = 1;
const endOfStreamFlag = 2;
const isEnveloped = (type: string): boolean => /connect|grpc/.test(type);
const isBinary = (type: string): boolean => !type.endsWith("json");

/** Cuts the whole connection, as a network does. */
export function cut(response): void {
  (response.stream?.session ?? response).destroy();
}

function decode(schema: DescMessage, type: string, chunk: Uint8Array, isCompressed = false): Message {
  const body = isEnveloped(type) ? chunk.subarray(5) : chunk;
  const plain = (isEnveloped(type) ? chunk[0] & compressedFlag : isCompressed) ? gunzipSync(body) : body;
  return isBinary(type) ? fromBinary(schema, plain) : fromJsonString(schema, Buffer.from(plain).toString());
}

/** Uses up the request's body. */
export async function readRequest(request, method: DescMethod): Promise<Message> {
  const { "content-type": type, "content-encoding": encoding } = request.headers;
  return decode(method.input, type, await buffer(request), encoding === "gzip");
}

/** Passes each message of a successful response through `tamper`. The server writes one message at a time. */
export function tamperWith(response, method: DescMethod, tamper: (outgoing: Outgoing) => Tampered): void {
  const [writeHead, write] = [response.writeHead.bind(response), response.write.bind(response)];
  let head: Headers;
  let isCut = false;

  response.writeHead = (status, headers) => {
    if (status !== 200) {
      response.write = write;
      return writeHead(status, headers);
    }
    const { "content-length": _, ...rest } = headers;
    head = new Headers(rest);
    return writeHead(status, rest);
  };

  response.write = (chunk: Uint8Array, encoding, callback) => {
    if (isCut) return true;
    const type = head.get("content-type");
    if (isEnveloped(type) && chunk[0] & endOfStreamFlag) return write(chunk, encoding, callback);
    const { bytes, thenCut } = tamper({
      message: decode(method.output, type, chunk),
      bytes: chunk,
      binary: isBinary(type),
      frame: (encoded) => (isEnveloped(type) ? encodeEnvelope(0, encoded) : encoded),
    });
    if (!thenCut) return write(bytes, encoding, callback);
    isCut = true;
    response.end = () => {};
    // Writing nothing would still send the head.
    if (bytes.length === 0) cut(response);
    else write(bytes, () => cut(response));
    return true;
  };
}
