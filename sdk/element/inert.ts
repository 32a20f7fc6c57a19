import { createRelay } from "../client/shared-state-handle.js";
import type { Embed } from "../embed/api.js";

const nothing = (): void => {};
const register = () => nothing;

/** The chat while a server renders. All requests share it, so it keeps nothing. */
export const inertChat: Embed = {
  registerTool: register,
  registerHumanTool: register,
  registerWidget: register,
  registerMenu: register,
  registerButton: register,
  setDraft: nothing,
  setContext: register,
  state(state) {
    const initial = structuredClone(Object(state).initial ?? {});
    return createRelay({ peek: () => initial, load: async () => {} }).handle as never;
  },
  identify: nothing,
  open: nothing,
  close: nothing,
  send: () => Promise.reject(new Error("Sidecall: a message can be sent only in a browser.")),
  newConversation: nothing,
  reset: nothing,
};
