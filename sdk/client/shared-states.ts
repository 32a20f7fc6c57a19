import type { JsonObject } from "../contract/schema.js";
import type { State } from "../contract/state.js";
import type { StatesOptions, Sync } from "../state/sync.js";
import { stateNamed } from "../timeline/states.js";
import { hasReason } from "./errors.js";
import { createRelay, type Memory, type SharedStateHandle } from "./shared-state-handle.js";
import { readAsUser } from "./threads.js";

/**
 * An overlay's shared states. All that keeps them in step is in sdk/state, which only an app that has one loads.
 * `watch` follows the conversation until the function that it gives is called.
 */
export function createSharedStates(options: StatesOptions, watch: () => () => void) {
  const { core, agent } = options;
  const handles = new Map<string, SharedStateHandle>();
  const syncs: Sync[] = [];
  let isDisposed = false;

  function open(contract: State<JsonObject>): SharedStateHandle {
    let loading: Promise<void> | undefined;
    let peeked = { json: "", value: structuredClone(contract.initial) };
    function peek(): JsonObject {
      const json = stateNamed(core.conversation().timeline().states, contract.name)?.valueJson ?? "";
      if (json !== peeked.json) peeked = { json, value: { ...contract.initial, ...JSON.parse(json || "{}") } };
      return peeked.value;
    }
    async function load(): Promise<void> {
      const { syncState } = await import("../optional/state.js").catch((error) => {
        loading = undefined;
        throw error;
      });
      if (isDisposed) return;
      // It also has the client hear of a sign-out.
      watch()();
      stopGuarding();
      relay.attach((typed = { base: structuredClone(peek()), shown: peek() }) => {
        const sync = syncState(options, contract, typed);
        syncs.push(sync);
        return sync.live;
      });
    }
    const relay = createRelay({ peek, watch, load: () => (loading ??= load()) });
    const stopGuarding = core.store.subscribe((now, before) => now.userKey !== before.userKey && relay.forget());
    return relay.handle;
  }

  return {
    handleOf<Value>(contract: State<Value>): SharedStateHandle<Value> {
      if (!handles.has(contract.name)) handles.set(contract.name, open(contract as State<JsonObject>));
      return handles.get(contract.name) as SharedStateHandle<Value>;
    },

    async listMemories(): Promise<Memory[]> {
      const { memories } = await readAsUser(core, () => core.api.retrying("listMemories", { agent }));
      return memories.map(({ name, title, valueJson }) => ({ name, title, value: JSON.parse(valueJson) }));
    },

    /** Through its handle, if the page has one, which may have typing that is not saved yet. */
    async clearMemory(name: string): Promise<void> {
      await (handles.get(name)?.clear() ?? core.api.retrying("updateState", { agent, name, clears: true }));
    },

    /** Before the model goes on, it must have what was typed. It goes on without what the server will not take. */
    async save(): Promise<void> {
      const waits = (error: unknown): boolean => hasReason(error, "unreachable", "rate-limited");
      for (const handle of handles.values())
        await handle.save().catch((error) => waits(error) && Promise.reject(error));
    },

    dispose(): void {
      isDisposed = true;
      for (const sync of syncs) sync.dispose();
    },
  };
}
