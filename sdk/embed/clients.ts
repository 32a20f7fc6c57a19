import { ChatError } from "../client/errors.js";
import { createOverlay } from "../client/overlay.js";
import { randomId } from "../client/platform.js";
import { createSlot } from "../client/storage.js";
import type { ToolRegistry } from "../client/tool-registry.js";
import type { ChatOverlayClient } from "../client/types.js";
import { createLightLink } from "../light/stub.js";
import type { Settings } from "./settings.js";

/** Gives the signed-in user's token. `refresh` is true when the last one was refused. */
export type TokenSource = (context: { refresh: boolean }) => string | undefined | Promise<string | undefined>;

/**
 * Gives the function that makes a client for one identity: a signed-in user, or else the visitor. No client ever
 * changes its identity, so nothing in its memory can pass to the next person.
 */
export function clientsOf({ basePrefix, agent, apiKey, credentials }: Settings, registry: ToolRegistry) {
  const link = createLightLink(basePrefix, credentials);
  const stored = createSlot<string>(`sidecall:${basePrefix}`, "secret");
  let secret = randomId();

  /** Storage comes first, so that two new tabs agree. Nothing is stored before the visitor chats. */
  function visitorSecret(): string {
    secret = stored.get() ?? secret;
    stored.set(secret);
    return secret;
  }

  return (getToken?: TokenSource): ChatOverlayClient => {
    async function headers(context: { refresh: boolean }): Promise<Record<string, string>> {
      const token = await getToken?.(context);
      // The visitor would be told that the user's conversation does not exist, and so forget it.
      if (getToken && !token) throw new ChatError("unauthenticated", "no token");
      return {
        ...(apiKey && { "sidecall-key": apiKey, "sidecall-visitor": visitorSecret() }),
        ...(token && { authorization: `Bearer ${token}` }),
      };
    }
    // All users share one key. What it names is shown only once the server has said that it is this user's.
    const storageKey = `sidecall:${basePrefix}:${agent ?? ""}:${getToken ? "user" : "visitor"}`;
    return createOverlay(link, { basePrefix, agent, headers, storageKey }, registry);
  };
}
