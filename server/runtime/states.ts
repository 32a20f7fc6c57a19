import { randomUUID } from "node:crypto";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { type SharedState, SharedStateSchema, type StatePatch } from "../../gen/ts/sidecall/v1/state_pb.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import type { State } from "../../sdk/contract/state.js";
import type { User } from "../../sdk/contract/tool.js";
import { wireStateScopes } from "../../sdk/contract/wire-names.js";
import { changedMembers, isSame } from "../../sdk/state/values.js";
import { Misfit } from "../../sdk/timeline/edits.js";
import { applyStatePatch, stateNamed } from "../../sdk/timeline/states.js";
import { checkedValue, currentValue, initialJsonOf } from "../agents/states.js";
import type { Change } from "../engine/change.js";
import { type PatchFields, patchTo, putPatch } from "../engine/shared-state.js";
import type { SessionState } from "../engine/state.js";
import { InvalidValue, Refusal } from "../refusal.js";
import { ownerOf } from "../store/listings.js";
import type { Store } from "../store/store.js";
import type { Services } from "./job.js";

// The one way in which a shared state is read and written, by a person, the model or a tool.

type Data = Pick<Services, "store" | "journal" | "clock">;

/** Whose value it is. A memory needs no session, and neither does the initial value of a session's state. */
export interface Holder {
  user: User;
  sessionId?: string;
}

export interface StateWrite extends Omit<PatchFields, "typedMembers"> {
  value: unknown;
  isTyped?: boolean;
}

export interface Writer extends Holder {
  /** The call that it writes for. */
  itemId?: number;
  /** Whether that call's payloads are masked. */
  isSensitive?: boolean;
  /** Gives undefined to leave the state as it is. It runs again if someone else writes first. */
  decide(value: JsonObject, state: SharedState): StateWrite | undefined | Promise<StateWrite | undefined>;
  /** Once it has aborted, nothing is written. */
  signal?: AbortSignal;
  /** Stores a change to the session, and gives what `write` gave. */
  commit(write: (change: Change) => boolean, patch: StatePatch): Promise<boolean>;
  /** Goes in the same entry as the patch. */
  beside?(change: Change, before: JsonObject, after: JsonObject): void;
}

const mostTries = 50;

export async function readState(data: Data, { user, sessionId }: Holder, contract: State): Promise<SharedState> {
  const session = sessionId && contract.scope === "session" ? await data.journal.read(sessionId) : undefined;
  return stateIn(data.store, session, user, contract);
}

/** For code that is typed by today's schema. */
export async function readCurrent(data: Data, holder: Holder, contract: State): Promise<SharedState> {
  const state = await readState(data, holder, contract);
  return { ...state, valueJson: JSON.stringify(await currentValue(contract, state.valueJson, holder.user)) };
}

export async function stateIn(store: Store, session: SessionState | undefined, user: User, contract: State) {
  const { name, scope } = contract;
  const [stored] = scope === "user" ? await memoriesOf(store, user, name) : [stateNamed(session?.states, name)];
  // A deploy may have changed the scope, which leaves a session with a version and no value.
  if (stored?.valueJson) return stored;
  return create(SharedStateSchema, { name, scope: wireStateScopes[scope], valueJson: initialJsonOf(contract) });
}

export async function memoriesOf(store: Store, user: User, name?: string): Promise<SharedState[]> {
  return (await store.findUserStates(ownerOf(user), name)).map((bytes) => fromBinary(SharedStateSchema, bytes));
}

/** Gives the state as the write leaves it. The app's code runs outside the session's turn, so this may start again. */
export async function changeState(data: Data, contract: State, writer: Writer): Promise<SharedState> {
  for (let tries = 0; tries < mostTries; tries++) {
    const state = await readState(data, writer, contract);
    const before = await currentValue(contract, state.valueJson, writer.user);
    const decided = await decisionOf(writer, structuredClone(before), state);
    if (!decided) return { ...state, valueJson: JSON.stringify(before) };
    const { value, isTyped, ...fields } = decided;
    const after = await checkedValue(contract, value, writer.user);
    const typedMembers = isTyped ? changedMembers(before, after) : [];
    const patch = patchTo(state, after, { ...fields, writeId: fields.writeId || randomUUID(), typedMembers });
    const next = applyStatePatch(state, patch);
    const put = (change: Change): boolean => {
      const stored = stateNamed(change.state.states, state.name);
      if (contract.scope === "session" && (stored?.valueJson ? stored.version : 0) !== state.version) return false;
      putPatch(change, patch, writer.itemId);
      writer.beside?.(change, before, after);
      return true;
    };
    writer.signal?.throwIfAborted();
    if (contract.scope === "user") {
      // A session's own log says who wrote to its states. Other sessions learn it from the memory.
      next.sensitive = (writer.isSensitive || state.sensitive) && !isSame(after, JSON.parse(initialJsonOf(contract)));
      if (!(await saveMemory(data, writer.user, next))) continue;
    }
    if (await writer.commit(put, patch)) return next;
  }
  throw new Refusal(`the state ${contract.name} is being changed too often. Try again`, Code.Unavailable);
}

async function decisionOf(writer: Writer, value: JsonObject, state: SharedState): Promise<StateWrite | undefined> {
  try {
    return await writer.decide(value, state);
  } catch (error) {
    throw error instanceof Misfit ? new InvalidValue(error.message.toWellFormed()) : error;
  }
}

export async function saveMemory({ store, clock }: Data, user: User, state: SharedState): Promise<boolean> {
  const bytes = toBinary(SharedStateSchema, state);
  if (await store.saveUserState(ownerOf(user), { ...state, bytes }, clock.now())) return true;
  // After an outage the statement may have run twice, and then the second try finds the first.
  const [stored] = await memoriesOf(store, user, state.name);
  return stored?.writeIds.includes(state.writeIds.at(-1) as string) ?? false;
}
