import { createHash } from "node:crypto";
import { type AGUIEvent, EventType, type JsonPatch, type RunAgentInput } from "@ag-ui/core";
import jsonPatch from "fast-json-patch";
import type { SharedState } from "../../../gen/ts/sidecall/v1/state_pb.js";
import { isJsonObject, type JsonObject } from "../../../sdk/contract/schema.js";
import type { State } from "../../../sdk/contract/state.js";
import { pathTo, wireFromEdit } from "../../../sdk/state/edits-between.js";
import { changedMembers, objectOf } from "../../../sdk/state/values.js";
import { memberOf } from "../../../sdk/timeline/edits.js";
import { stateNamed } from "../../../sdk/timeline/states.js";
import type { SessionClient } from "../../commands/local-client.js";
import { invalid } from "./errors.js";
import { keyOf } from "./ids.js";

// AG-UI's `state` has a member for each shared state. A front end sends all of it back with each request, however old
// its copy is. So it is also given a hash of each value's members, which shows what it has changed itself.

/** No state can have this name. */
const hashesName = "_sidecall";

interface Scope {
  client: SessionClient;
  agent: string;
  contracts: readonly State[];
}

export type StateSync = ReturnType<typeof createStateSync>;

export function createStateSync({ client, agent, contracts }: Scope, input: RunAgentInput) {
  const thread = { agent, sessionKey: keyOf(input.threadId) };
  const known = new Map<string, SharedState>();
  let sent: JsonObject | undefined;

  async function read(name: string): Promise<SharedState> {
    const state = (await client.getState({ ...thread, name })).state as SharedState;
    known.set(name, state);
    return state;
  }

  async function take({ name, scope, initial }: State): Promise<void> {
    const stored = hashesOf(JSON.parse((await read(name)).valueJson));
    const given = memberOf(input.state, name);
    const seen = memberOf(memberOf(memberOf(input.state, hashesName), name), "members");
    // A front end that only reads a thread for the first time has nothing but its own defaults.
    if (given === undefined || (!seen && input.messages.length === 0)) return;
    if (!isJsonObject(given)) throw invalid(`state.${name} must be an object`);
    // Nor may the defaults of a new thread wipe out a memory.
    const base = isJsonObject(seen) ? seen : scope === "user" ? hashesOf(initial as JsonObject) : stored;
    const hashes = hashesOf(given);
    const differing = changedMembers(stored, hashes);
    const changed = changedMembers(base, hashes).filter((member) => differing.includes(member));
    if (changed.length === 0) return;
    const edits = changed.map((member) => {
      const [path, set] = [pathTo(member), memberOf(given, member)];
      return wireFromEdit(set === undefined ? { path, remove: true } : { path, set });
    });
    const { state } = await client.updateState({
      ...{ ...thread, name, edits },
      overruledMembers: changedMembers(base, stored).filter((member) => changed.includes(member)),
      // A request that is sent again after a cut must not undo what the model has written since.
      requestId: hashOf([input.threadId, input.state, input.messages.at(-1)?.id, input.resume]),
    });
    known.set(name, state as SharedState);
  }

  return {
    /** Stores what the front end has changed. */
    async takeInput(): Promise<void> {
      for (const contract of contracts) await take(contract);
    },
    /** Takes the states that are newer in the session's log. Of a memory, that has only the version. */
    async follow(states: readonly SharedState[] | undefined): Promise<void> {
      for (const [name, { version }] of known) {
        const state = stateNamed(states, name);
        if (state && state.version > version) known.set(name, state.valueJson ? state : await read(name));
      }
    },
    /** A snapshot the first time, and then what has changed since the last. */
    flush(): AGUIEvent[] {
      if (known.size === 0) return [];
      const each = (map: (value: JsonObject, state: SharedState) => unknown): JsonObject =>
        Object.fromEntries([...known].map(([name, state]) => [name, map(JSON.parse(state.valueJson), state)]));
      const before = sent;
      sent = {
        ...each((value) => value),
        [hashesName]: each((value, { version }) => ({ version, members: hashesOf(value) })),
      };
      if (!before) return [{ type: EventType.STATE_SNAPSHOT, snapshot: sent }];
      const delta = jsonPatch.compare(before, sent) as JsonPatch;
      return delta.length > 0 ? [{ type: EventType.STATE_DELTA, delta }] : [];
    },
  };
}

function hashesOf(value: JsonObject): JsonObject {
  return objectOf(Object.keys(value), (member) => hashOf(value[member]));
}

function hashOf(value: unknown): string {
  return createHash("sha256")
    .update(JSON.stringify(value) ?? "")
    .digest("base64url")
    .slice(0, 16);
}
