// Sidecall's protocol in binary Connect, as its browser client speaks it.
import { buffer } from "node:stream/consumers";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { SessionService } from "sidecall/protocol";
import { endOfStream, envelope, readEnvelopes } from "../envelope.mjs";
import { post } from "./http.mjs";

export async function call(connection, methodName, request) {
  const method = SessionService.method[methodName];
  const response = await send(connection, method, "application/proto", encode(method, request));
  return fromBinary(method.output, await buffer(response));
}

/** Gives a session's updates, from a snapshot on, until the caller leaves. */
export async function* subscribe(connection, sessionId) {
  const method = SessionService.method.subscribe;
  const reading = { ...connection, port: connection.readingPort };
  const response = await send(reading, method, "application/connect+proto", envelope(encode(method, { sessionId })));
  for await (const { flags, payload } of readEnvelopes(response)) {
    if (flags === endOfStream) throw new Error(`Subscribe ended with ${payload}`);
    yield fromBinary(method.output, payload).update;
  }
  throw new Error("Subscribe was cut short.");
}

function encode({ input }, request) {
  return toBinary(input, create(input, request));
}

function send(connection, method, contentType, body) {
  const headers = {
    "content-type": contentType,
    "connect-protocol-version": "1",
    authorization: `Bearer ${connection.user}`,
  };
  return post(connection, `/${SessionService.typeName}/${method.name}`, headers, body);
}
