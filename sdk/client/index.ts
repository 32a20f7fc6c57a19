import type { Transport } from "@connectrpc/connect";
import { createConnectLink, linkFromTransport } from "./connect-link.js";
import { createOverlay } from "./overlay.js";
import type { ChatOverlayClient, ChatOverlayOptions } from "./types.js";

export interface ConnectOverlayOptions extends ChatOverlayOptions {
  /** Any Connect transport, for interceptors or gRPC-Web. It takes the place of `credentials` and of the address. */
  transport?: Transport;
}

/**
 * Creates the client. It does no I/O until it is used, so it is safe at module level and in server rendering.
 *
 * @example
 * const overlay = createChatOverlay({ basePrefix: "/assistant" });
 * await overlay.send("Which boots suit rain?");
 */
export function createChatOverlay(options: ConnectOverlayOptions = {}): ChatOverlayClient {
  const { transport, basePrefix = "", credentials } = options;
  const link = transport
    ? { ...linkFromTransport(transport), addsHeaders: true }
    : createConnectLink(basePrefix, credentials);
  return createOverlay(link, options);
}

export { canSendDraft } from "./drafts.js";
export { ChatError } from "./errors.js";
export { splitAtMentions } from "./mentions.js";
export { menuQueryAt, searchMenu, withChoice } from "./menus.js";
export type * from "./public-types.js";
