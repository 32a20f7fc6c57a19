import { create } from "@bufbuild/protobuf";
import { StateCallSchema } from "../../../../gen/ts/sidecall/v1/state_pb.js";
import { ItemState } from "../../../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState, ToolEffect, ToolMode } from "../../../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../../../sdk/contract/limits.js";
import { isJsonObject } from "../../../../sdk/contract/schema.js";
import { asReason } from "../../../../sdk/contract/text-size.js";
import { wireStateScopes } from "../../../../sdk/contract/wire-names.js";
import { merge } from "../../../../sdk/state/merge.js";
import { changedMembers, isSame, pick } from "../../../../sdk/state/values.js";
import { editToolOf, stateOf } from "../../../agents/states.js";
import { callIdOf, settle, updateCall } from "../../../engine/calls.js";
import type { Change } from "../../../engine/change.js";
import { undoOf } from "../../../engine/shared-state.js";
import { stringifyJson } from "../../../json.js";
import type { StateFact } from "../../../models/state-news.js";
import { InvalidValue } from "../../../refusal.js";
import type { Job } from "../../../runtime/job.js";
import { type Queued, resultOf } from "../../../runtime/output.js";
import { writerIn } from "../../../runtime/state-tools.js";
import { changeState } from "../../../runtime/states.js";
import { withinTime } from "../../../runtime/step-time.js";

/**
 * What a remote agent does to one shared state in a step. It shows as a model's edit does: a call, which the page
 * previews, and which can be undone. It is validated and committed only at the step's end.
 */
export function createStateEdit(job: Job, { name, version, value: sent }: StateFact) {
  const { output } = job;
  const contract = stateOf(job.agent, name);
  let value: unknown = sent;
  let added: Queued<number> | undefined;
  let previewed = 0;

  function addCall(change: Change): number {
    const { id, control } = change.state;
    const { name: toolName, title } = editToolOf(contract);
    const call = {
      ...{ name: toolName, title, mode: ToolMode.BACKEND, effect: ToolEffect.MUTATING, runByProvider: true },
      callId: callIdOf(id, change.now, control.lastItemId + 1),
      state: ToolCallState.EXECUTING,
      inputJson: "{}",
      stateCall: create(StateCallSchema, { name, scope: wireStateScopes[contract.scope], readVersion: version }),
    };
    const content = { case: "toolCall", value: call } as const;
    return change.add({ stepId: control.lastStepId, state: ItemState.COMPLETE, content }).id;
  }

  function preview(): void {
    const inputJson = stringifyJson({ set: isJsonObject(value) ? pick(value, changedMembers(sent, value)) : {} });
    if (inputJson.length > limits.stateBytes) return;
    previewed += inputJson.length;
    output.write((change) => updateCall(change, resultOf(added), { inputJson }));
  }

  return {
    /** Undefined leaves it as it is, since a snapshot need not have the states that the agent does not know. */
    take(given: unknown): void {
      if (given === undefined || isSame(given, value)) return;
      if (!contract.modelWrites) {
        job.warn?.(`A remote agent's change to the state ${name} was ignored, since that lacks \`modelWrites\`.`);
        return;
      }
      value = JSON.parse(stringifyJson(given));
      added ??= output.defer(addCall);
      // Each preview is stored whole.
      if (previewed < limits.inputBytes) preview();
    },
    /** Says whether the agent changed it, or tried to. */
    async commit(): Promise<boolean> {
      if (!added) return false;
      if (previewed >= limits.inputBytes) preview();
      const itemId = await output.commit(() => resultOf(added));
      if (itemId === undefined) return false;
      if (isSame(value, sent)) {
        await output.commit((change) => change.remove([{ id: itemId }]));
        return false;
      }
      const changing = changeState(job, contract, {
        ...writerIn(job, itemId),
        // What the person has typed meanwhile stays.
        decide: (current) => ({ value: isJsonObject(value) ? merge(sent, current, value) : value }),
        beside(change, before, after) {
          change.setDetails(itemId, { stateUndo: undoOf(before, after) });
          settle(change, itemId, { state: ToolCallState.SUCCEEDED });
        },
      });
      await withinTime(job, "A state's schema", changing).catch((error) => {
        if (!(error instanceof InvalidValue)) throw error;
        const reason = asReason(`Nothing was changed. ${error.message}`);
        return output.commit((change) => settle(change, itemId, { state: ToolCallState.FAILED, reason }));
      });
      return true;
    },
  };
}
