import { create, toBinary } from "@bufbuild/protobuf";
import { type StoredItem, StoredItemSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type {
  GetStateRequest,
  ListMemoriesRequest,
  UndoStateCallRequest,
  UpdateStateRequest,
} from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { type SharedState, StatePatchSchema } from "../../gen/ts/sidecall/v1/state_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import type { State } from "../../sdk/contract/state.js";
import type { User } from "../../sdk/contract/tool.js";
import { changedMembers, isSame, pick, withMembersOf } from "../../sdk/state/values.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { applyEdits, editFromWire } from "../../sdk/timeline/edits.js";
import { stateNamed, withStateCallUndone } from "../../sdk/timeline/states.js";
import { ownedSession, userOf } from "../access/identity.js";
import { checkedValue, initialJsonOf, stateOf, titleOf } from "../agents/states.js";
import type { Change } from "../engine/change.js";
import { patchTo, putPatch, undone, undosIn } from "../engine/shared-state.js";
import { agentNameOf, detailsOf, type SessionState } from "../engine/state.js";
import { parseJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { findFinished } from "../runtime/reads.js";
import { changeState, memoriesOf, readCurrent, type StateWrite, type Writer } from "../runtime/states.js";
import { checkId, required } from "./checks.js";
import { type Caller, type Runtime, rowBytes, runCommand } from "./command.js";
import { findByKey, sessionFor } from "./session-keys.js";

// Reading and writing shared state, as the person.

export async function getState(runtime: Runtime, caller: Caller, request: GetStateRequest) {
  const { contract, sessionId } = await findState(runtime, caller, request);
  const state = await readCurrent(runtime, { user: caller.user, sessionId }, contract);
  // A stranger who has stored nothing must not even leave a count behind.
  if (state.version > 0) await runtime.limiter.take("commandsPerMinute", caller.user);
  return { state };
}

export async function listMemories(runtime: Runtime, { user }: Caller, request: ListMemoriesRequest) {
  const agent = runtime.agents.get(findByKey(runtime, user, request.agent, "").agent);
  const contracts = agent?.state?.filter(({ scope }) => scope === "user") ?? [];
  const stored = contracts.length > 0 ? await memoriesOf(runtime.store, user) : [];
  if (stored.length > 0) await runtime.limiter.take("commandsPerMinute", user);
  const memories = contracts.flatMap((contract) => {
    const { name, initial } = contract;
    const valueJson = stateNamed(stored, name)?.valueJson;
    return valueJson && !isSame(JSON.parse(valueJson), initial) ? { name, title: titleOf(contract), valueJson } : [];
  });
  return { memories };
}

export async function updateState(runtime: Runtime, caller: Caller, request: UpdateStateRequest) {
  const { user } = caller;
  const { requestId, baseVersion, sessionKey, edits } = request;
  const { contract } = await findState(runtime, caller, request);
  checkId("request_id", requestId);
  if (edits.length > limits.stateEdits) {
    throw new InvalidValue(`edits has ${edits.length}, over the limit of ${limits.stateEdits}`);
  }
  const isMemory = contract.scope === "user";
  if (isMemory) await runtime.limiter.admit(user);
  else required("session_id or session_key", request.sessionId || sessionKey);
  const session = isMemory ? undefined : await sessionFor(runtime, caller, request, sessionKey);
  const state = await write(runtime, caller, contract, session, {
    decide(value, state) {
      if (state.writeIds.includes(requestId) || (baseVersion ?? state.version) !== state.version) return undefined;
      return typedWrite(request, contract, value, state);
    },
  });
  return { state };
}

function typedWrite(request: UpdateStateRequest, contract: State, value: JsonObject, state: SharedState): StateWrite {
  const { requestId, clears, dropsReplaced, overruledMembers } = request;
  const edits = request.edits.map((edit) => editFromWire(edit, (json) => parseJson("An edit's value", json)));
  const overruled = pick(value, overruledMembers);
  const kept = clears || dropsReplaced ? {} : JSON.parse(state.replacedJson || "{}");
  const all = JSON.stringify({ ...kept, ...overruled });
  const replaced = Buffer.byteLength(all) > limits.stateBytes ? JSON.stringify(overruled) : all;
  const replacedJson = replaced === "{}" ? "" : replaced;
  return {
    value: applyEdits(clears ? JSON.parse(initialJsonOf(contract)) : value, edits),
    isTyped: true,
    writeId: requestId,
    ...(replacedJson !== state.replacedJson && { replacedJson }),
  };
}

export async function undoStateCall(runtime: Runtime, caller: Caller, { sessionId, itemId }: UndoStateCallRequest) {
  const session = await ownedSession(runtime.journal, sessionId, caller.user);
  const { item, details } = (await findFinished(runtime.journal, session, itemId)) ?? {};
  const call = item && callOf(item);
  const undo = details?.stateUndo;
  if (!item || !call?.stateCall || !undo) throw new InvalidValue(`item_id ${itemId} names no edit of a state`);
  const contract = stateOf(runtime.agents.get(item.child?.agent ?? agentNameOf(session)), call.stateCall.name);
  const writeId = `undo ${call.callId}`;
  if (!call.stateCall.undone) {
    await write(runtime, caller, contract, session, {
      itemId,
      // A first try may have reached a memory and not the session.
      decide: (value, { writeIds }) => ({
        value: writeIds.includes(writeId) ? value : undone(value, undo),
        isTyped: true,
        undoes: true,
        writeId,
      }),
      beside(change) {
        change.rewritten = create(StoredItemSchema, { item: withStateCallUndone(item), details });
      },
    });
  }
  return { cursor: (await runtime.journal.read(sessionId)).cursor };
}

async function findState(runtime: Runtime, { user }: Caller, request: GetStateRequest | UpdateStateRequest) {
  const session = request.sessionId ? await ownedSession(runtime.journal, request.sessionId, user) : undefined;
  const { agent, sessionId } = session
    ? { agent: agentNameOf(session), sessionId: session.id }
    : findByKey(runtime, user, request.agent, request.sessionKey);
  return { contract: stateOf(runtime.agents.get(agent), request.name), sessionId };
}

/** Charged once, however often it has to start again. */
async function write(
  runtime: Runtime,
  caller: Caller,
  contract: State,
  session: SessionState | undefined,
  writer: Pick<Writer, "decide" | "beside" | "itemId">,
): Promise<SharedState> {
  const { limiter } = runtime;
  const { user } = caller;
  const [, addBytes] = await Promise.all([
    limiter.take("commandsPerMinute", user),
    limiter.take("bytesPerDay", user, 0),
  ]);
  const commit: Writer["commit"] = async (put, patch) => {
    let isTaken = !session;
    if (session) {
      await runCommand(runtime, { ...caller, isFree: true }, session, {}, async () => (change) => {
        isTaken = put(change);
      });
    }
    if (isTaken) void addBytes(toBinary(StatePatchSchema, patch).length + rowBytes);
    return isTaken;
  };
  return changeState(runtime, contract, { ...writer, user, sessionId: session?.id, commit });
}

/** Makes an edit or a regeneration, which `replace` does from this item on, and takes back the model's edits in it. */
export async function withStatesTakenBack(runtime: Runtime, change: Change, from: number, replace: () => void) {
  const before = change.state;
  const edits = before.items.map((item) => create(StoredItemSchema, { item, details: detailsOf(before, item.id) }));
  for await (const page of before.states?.length ? runtime.journal.pages(before, from) : []) {
    edits.push(...page.filter(({ details }) => details?.stateUndo));
  }
  replace();
  const removed = new Set(
    change.entry.events.flatMap(({ kind }) => (kind.case === "removal" ? kind.value.itemIds : [])),
  );
  const idOf = ({ item }: StoredItem): number => item?.id ?? 0;
  const newestFirst = edits.filter((each) => removed.has(idOf(each))).sort((one, other) => idOf(other) - idOf(one));
  const contracts = runtime.agents.get(agentNameOf(before))?.state;
  for (const [state, undos] of undosIn(change.state, newestFirst)) {
    const contract = contracts?.find(({ name }) => name === state.name);
    const value: JsonObject = JSON.parse(state.valueJson);
    const merged = undos.reduce(undone, value);
    putPatch(change, patchTo(state, contract ? await validPartOf(contract, value, merged, userOf(before)) : merged));
  }
}

/** A merge may break the schema, as by making a list too long. Storing that would refuse all later typing. */
async function validPartOf(contract: State, value: JsonObject, wanted: JsonObject, user: User): Promise<JsonObject> {
  const orElse = (next: JsonObject, otherwise: () => JsonObject | Promise<JsonObject>): Promise<JsonObject> =>
    checkedValue(contract, next, user).catch((error) =>
      error instanceof InvalidValue ? otherwise() : Promise.reject(error),
    );
  return orElse(wanted, async () => {
    let valid = value;
    for (const key of changedMembers(value, wanted))
      valid = await orElse(withMembersOf(valid, wanted, [key]), () => valid);
    return valid;
  });
}
