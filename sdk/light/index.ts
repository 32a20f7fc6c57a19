import { createOverlay } from "../client/overlay.js";
import type { ChatOverlayClient, ChatOverlayOptions } from "../client/types.js";
import { createLightLink } from "./stub.js";

/**
 * The same client as `sidecall/client` makes, speaking JSON over `fetch`, with no protobuf runtime in the bundle.
 *
 * @example
 * const overlay = createChatOverlay({ basePrefix: "/assistant" });
 */
export function createChatOverlay(options: ChatOverlayOptions = {}): ChatOverlayClient {
  return createOverlay(createLightLink(options.basePrefix ?? "", options.credentials), options);
}

export { canSendDraft } from "../client/drafts.js";
export { ChatError } from "../client/errors.js";
export { splitAtMentions } from "../client/mentions.js";
export { menuQueryAt, searchMenu, withChoice } from "../client/menus.js";
export type * from "../client/public-types.js";
