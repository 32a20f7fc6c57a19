// Sidecall's protocol in Connect. It is binary, as from its browser client, unless the connection has a `format`.
import { buffer } from "node:stream/consumers";
import { create, fromBinary, fromJsonString, toBinary, toJsonString } from "@bufbuild/protobuf";
import { SessionService } from "sidecall/protocol";
import { endOfStream, envelope, readEnvelopes } from "../envelope.mjs";
import { post } from "./http.mjs";

export async function call(connection, methodName, request) {
  const method = SessionService.method[methodName];
  const response = await send(connection, method, "application/", encode(connection, method, request));
  return decode(connection, method, await buffer(response));
}

/** Gives a session's updates, from a snapshot on, until the caller leaves. */
export async function* subscribe(connection, sessionId) {
  const method = SessionService.method.subscribe;
  const reading = { ...connection, port: connection.readingPort };
  const request = envelope(encode(connection, method, { sessionId }));
  for await (const { flags, payload } of readEnvelopes(await send(reading, method, "application/connect+", request))) {
    if (flags === endOfStream) throw new Error(`Subscribe ended with ${payload}`);
    yield decode(connection, method, payload);
  }
  throw new Error("Subscribe was cut short.");
}

/** The same, by long polling. */
export async function* poll(connection, sessionId) {
  for (let update; ; yield update) {
    ({ update } = await call(connection, "poll", { sessionId, cursor: update?.cursor, wait: true }));
  }
}

function encode({ format }, { input }, request) {
  return Buffer.from((format === "json" ? toJsonString : toBinary)(input, create(input, request)));
}

function decode({ format }, { output }, bytes) {
  return format === "json" ? fromJsonString(output, bytes.toString()) : fromBinary(output, bytes);
}

function send(connection, method, typePrefix, body) {
  const headers = {
    "content-type": typePrefix + (connection.format ?? "proto"),
    "connect-protocol-version": "1",
    authorization: `Bearer ${connection.user}`,
  };
  return post(connection, `/${SessionService.typeName}/${method.name}`, headers, body);
}
