// The little of Connect and gRPC that it takes to tamper with a response on its way out.
import { gunzipSync } from "node:zlib";
import { type DescMethod, fromBinary, fromJsonString, type Message } from "@bufbuild/protobuf";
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

/** Cuts the whole connection, as a network does. */
export function cut(response): void {
  (response.stream?.session ?? response).destroy();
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
    const isEnveloped = /connect|grpc/.test(type);
    if (isEnveloped && chunk[0] & endOfStreamFlag) return write(chunk, encoding, callback);
    const body = isEnveloped ? chunk.subarray(5) : chunk;
    const plain = isEnveloped && chunk[0] & compressedFlag ? gunzipSync(body) : body;
    const binary = !type.endsWith("json");
    const { bytes, thenCut } = tamper({
      message: binary ? fromBinary(method.output, plain) : fromJsonString(method.output, Buffer.from(plain).toString()),
      bytes: chunk,
      binary,
      frame: (encoded) => (isEnveloped ? encodeEnvelope(0, encoded) : encoded),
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
