import methods from "../../gen/ts/sidecall/v1/session_service_light.js";
import { createOverlayOnStub } from "../client/overlay.js";
import type { ChatOverlayClient, ChatOverlayOptions } from "../client/types.js";
import { createLightStub } from "./stub.js";

/** The same client as `sidecall/client` makes, speaking JSON over `fetch`, with no protobuf runtime in the bundle. */
export function createChatOverlay(options: ChatOverlayOptions = {}): ChatOverlayClient {
  return createOverlayOnStub(createLightStub(methods, options.basePrefix ?? "", options.credentials), options);
}

export type * from "../client/public-types.js";
