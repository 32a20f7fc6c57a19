import methods, { type Method } from "../../gen/ts/sidecall/v1/session_service_binary.js";
import type { SessionStub } from "../client/api.js";
import { createOverlayOnStub } from "../client/overlay.js";
import type { ChatOverlayClient, ChatOverlayOptions } from "../client/types.js";
import type { JsonObject } from "../contract/schema.js";
import { fromProtoBinary, toProtoBinary } from "./proto-binary.js";
import { type Codec, createStub } from "./stub.js";

const binary: Codec<Method> = {
  name: "proto",
  encode: (request, method) => toProtoBinary(method.request, request as JsonObject),
  decode: (bytes, method) => fromProtoBinary(method.response, bytes),
};

/** The light stub in binary, which takes fewer bytes than JSON for each streamed delta and each file. */
export function createBinaryStub(baseUrl: string, credentials?: RequestCredentials): SessionStub {
  return createStub(binary, methods, baseUrl, credentials);
}

/** Creates the client. It does no I/O until it is used, so it is safe at module level and in server rendering. */
export function createChatOverlay(options: ChatOverlayOptions = {}): ChatOverlayClient {
  return createOverlayOnStub(createBinaryStub(options.basePrefix ?? "", options.credentials), options);
}
