import { createConnectStub } from "./connect-stub.js";
import { createOverlayOnStub } from "./overlay.js";
import type { ChatOverlayClient, ChatOverlayOptions } from "./types.js";

/** Creates the client. It does no I/O until it is used, so it is safe at module level and in server rendering. */
export function createChatOverlay(options: ChatOverlayOptions = {}): ChatOverlayClient {
  return createOverlayOnStub(createConnectStub(options.basePrefix ?? "", options.credentials), options);
}

export type * from "./public-types.js";
