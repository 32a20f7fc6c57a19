import { create } from "@bufbuild/protobuf";
import {
  type MemberChange,
  type SharedState,
  type StateCall,
  StateCallSchema,
} from "../../gen/ts/sidecall/v1/state_pb.js";
import { type ToolCall, ToolEffect } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import type { State } from "../../sdk/contract/state.js";
import { editsOfInput } from "../../sdk/state/model-edits.js";
import { applyEdits, type Edit, keysOf, Misfit } from "../../sdk/timeline/edits.js";
import { ifBlocked } from "../access/guards.js";
import { userOf } from "../access/identity.js";
import { type BackendState, type BackendTool, implement, ToolError } from "../agents/agent.js";
import { editToolOf, stateOf } from "../agents/states.js";
import { undoOf } from "../engine/shared-state.js";
import type { Cuts } from "../models/cuts.js";
import type { HistoryItem } from "../models/history.js";
import { type StateFact, toldStates } from "../models/state-news.js";
import { InvalidValue } from "../refusal.js";
import { type Job, screenOf } from "./job.js";
import { changeState, readCurrent, stateIn, type Writer } from "./states.js";

// Shared state within a job: what a step reads, the model's edits, and a backend tool's `ctx.state`.

/** The agent's states as a step reads them, and the tools that edit them. Guards see each version once. */
export async function statesForStep(job: Job, history: readonly HistoryItem[], cuts: Cuts) {
  const contracts = job.agent?.state ?? [];
  const told = toldStates(contracts.length > 0 ? history : [], cuts);
  const facts: StateFact[] = [];
  const tools: BackendTool[] = [];
  for (const contract of contracts) {
    const state = await stateIn(job.store, job.state, userOf(job.state), contract);
    const { name, scope, version, valueJson, sensitive } = state;
    const known = told.get(name);
    const value = known?.version === version && version > 0 ? known.value : await screened(job, name, valueJson);
    facts.push({ name, description: contract.description, version, value, sensitive });
    if (contract.modelWrites)
      tools.push(editToolIn(job, create(StateCallSchema, { name, scope, readVersion: version })));
  }
  return { facts, tools };
}

function screened(job: Job, name: string, text: string): Promise<JsonObject> {
  return screenOf(job)({ kind: "state", name, text, isJson: true }).then(
    (json) => Object(JSON.parse(json)),
    ifBlocked((reason) => ({ "(The app has blocked this value)": reason })),
  );
}

/** `itemId` is the call's, once there is one to run. */
export function editToolIn(job: Job, stateCall: StateCall, itemId = 0): BackendTool {
  const contract = stateOf(job.agent, stateCall.name);
  const tool = implement(editToolOf(contract), async (input, { callId }) => {
    const edits = editsOfInput(input);
    if (!contract.modelWrites) throw new ToolError("This state can no longer be edited.");
    if (edits.length === 0) throw new ToolError("The call has no edit in it.");
    await changeState(job, contract, {
      ...writerIn(job, itemId),
      decide(value, state) {
        checkUntouched(state, edits, stateCall.readVersion);
        return { value: applyEdits(value, edits), writeId: callId };
      },
      beside: (change, before, after) => change.setDetails(itemId, { stateUndo: undoOf(before, after) }),
    }).catch((error) => {
      throw error instanceof InvalidValue ? new ToolError(`Nothing was changed. ${error.message}`) : error;
    });
    return "Saved.";
  });
  return { ...tool, stateCall } as BackendTool;
}

/**
 * An edit that names the text it changes merges with other writes. One that does not would wipe them out, or remove
 * whichever element has moved into that place.
 */
function checkUntouched(state: SharedState, edits: readonly Edit[], readVersion: number): void {
  const overwritten = edits.filter((edit) => "set" in edit || "remove" in edit).map(({ path }) => keysOf(path)[0]);
  const isInTheWay = ({ name, version }: MemberChange): boolean => version > readVersion && overwritten.includes(name);
  const [typed, changed] = [state.typedMembers.find(isInTheWay), state.changedMembers.find(isInTheWay)];
  if (typed) {
    throw new Misfit(
      `The user has changed "${typed.name}" since you read it. Edit it as it is now, and keep their words.`,
    );
  }
  if (changed) throw new Misfit(`Another call has changed "${changed.name}" since you read it. Edit it as it is now.`);
}

export function backendStateIn(job: Job, itemId: number, call: ToolCall, isLate: (use: string) => boolean) {
  return <Value>({ name }: State<Value>): BackendState<Value> => {
    const contract = stateOf(job.agent, name);
    const writer = { ...writerIn(job, itemId), isSensitive: call.effect === ToolEffect.SENSITIVE };
    return {
      get: async () => JSON.parse((await readCurrent(job, writer, contract)).valueJson),
      async update(change) {
        const decide: Writer["decide"] = async (value) =>
          isLate("state.update") ? undefined : { value: await change(value as Value) };
        return JSON.parse((await changeState(job, contract, { ...writer, decide })).valueJson);
      },
    };
  };
}

/** It writes only while the job holds its lease. */
export function writerIn({ context: { user, sessionId }, output, signal }: Job, itemId = 0): Omit<Writer, "decide"> {
  return {
    ...{ user, sessionId, itemId, signal },
    async commit(write) {
      const isTaken = await output.commit(write);
      if (isTaken === undefined) throw new Error("the run has ended, so it can no longer write");
      return isTaken;
    },
  };
}
