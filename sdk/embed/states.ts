import { createRelay, type SharedStateHandle } from "../client/shared-state-handle.js";
import type { JsonObject } from "../contract/schema.js";
import type { State } from "../contract/state.js";
import type { Chat } from "./api.js";

/** `Sidecall.state`. A handle works before the chat has loaded, and outlasts each user's client. */
export function createEmbedStates(loadChat: () => Promise<Chat>) {
  const relays = new Map<string, ReturnType<typeof createRelay>>();
  const bindings = new Map<string, Promise<void>>();

  function open(state: State<JsonObject>) {
    const { name, initial } = state;
    async function bind(): Promise<void> {
      const chat = await loadChat().catch((error) => {
        bindings.delete(name);
        throw error;
      });
      chat.bindState(state, (handle) =>
        relay.attach((typed) => {
          if (typed) handle.set(typed.shown);
          return handle;
        }),
      );
    }
    const load = (): Promise<unknown> => bindings.get(name) ?? (bindings.set(name, bind()).get(name) as Promise<void>);
    const shown = structuredClone(initial);
    const relay = createRelay({ peek: () => shown, load });
    return relay;
  }

  function handleOf(given: string | Partial<State<JsonObject>>): SharedStateHandle {
    const state = { initial: {}, ...(typeof given === "string" ? { name: given } : given) } as State<JsonObject>;
    if (typeof state.name !== "string") throw new TypeError("Sidecall: the name must be a string.");
    const relay = relays.get(state.name) ?? open(state);
    relays.set(state.name, relay);
    return relay.handle;
  }

  return {
    handleOf,
    /** Resolves once the client has what was set before the chat had loaded. */
    bound: () => Promise.all(bindings.values()),
    forget(): void {
      for (const relay of relays.values()) relay.forget();
    },
  };
}
