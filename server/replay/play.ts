import { isDeepStrictEqual } from "node:util";
import { create } from "@bufbuild/protobuf";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState, ToolResultSchema } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled } from "../../sdk/timeline/calls.js";
import type { Agent } from "../agents/agent.js";
import { openCalls, type Settlement } from "../engine/calls.js";
import { unreachable } from "../engine/items.js";
import { isActive } from "../engine/run.js";
import { cutsOf } from "../models/cuts.js";
import { proposedInputOf } from "../models/edits.js";
import { type HistoryItem, isAnswered } from "../models/history.js";
import { receiptOf } from "../models/outputs.js";
import { toldStates } from "../models/state-news.js";
import { type ScriptedPart, scriptedModel } from "../testing/scripted-model.js";
import type { Conversation } from "./conversation.js";
import type { Stage } from "./stage.js";
import { inputOf } from "./transcript.js";
import type { RecordedStep, RecordedTurn } from "./turns.js";

export interface Cast {
  agent: Agent;
  /** The model repeats what it wrote in the recording. */
  repeatsModel: boolean;
}

/** The recording cannot take the replay any further. The message says why. */
export class Stuck extends Error {}

/** Gives the agent one turn's inputs, and answers its calls from that turn's recorded ones. */
export async function playTurn(stage: Stage, cast: Cast, recorded: Conversation, turn: RecordedTurn): Promise<void> {
  const { steps } = turn;
  const answers = steps.flatMap(({ outputs, wasInterrupted }) => (wasInterrupted ? [] : outputs));
  await stage.beginTurn();
  for (let index = 0, goesOn = true; index < steps.length || (goesOn && !turn.wasCut); index++) {
    const step = steps[index];
    await stage.addInputs(step?.inputs ?? [], recorded.history);
    if (step?.wasInterrupted) {
      await stage.addInterrupted(step.outputs.map(({ item }) => item));
      continue;
    }
    // Only a post that asks for an answer leads to a step after one that made no call.
    const answersPost = step?.inputs.length && !steps[index - 1]?.outputs.some(({ item }) => isAnswered(item));
    if (!goesOn && !answersPost) continue;
    const agent = cast.repeatsModel
      ? { ...cast.agent, model: modelRepeating(recorded, step), helperModel: undefined }
      : cast.agent;
    const { scene, outputs = [] } = step ?? steps.at(-1) ?? {};
    const read = recorded.history.filter(({ item }) => item.id <= (outputs[0]?.item.id ?? Infinity));
    await stage.setStates(agent, scene?.owner, toldStates(agent.state ? read : [], cutsOf({})));
    const state = await stage.takeStep(agent, scene ?? {});
    if (state.run?.state === RunState.FAILED && !turn.failure) throw new Stuck(`The run failed: ${stage.lastFault()}`);
    goesOn = isActive(state);
    for (const { id, call } of openCalls(state)) {
      const settlement = !call.runByProvider && takeAnswer(recorded, answers, call);
      if (settlement) await stage.settle(id, settlement);
    }
  }
  await stage.addInputs(turn.unread, recorded.history);
}

/** Uses up the first recorded call that is the same. Gives undefined if that was still waiting when it was exported. */
function takeAnswer({ masked, asked }: Conversation, answers: HistoryItem[], call: ToolCall): Settlement | undefined {
  const index = answers.findIndex(({ item }) => {
    const other = item.state === ItemState.COMPLETE ? callOf(item) : undefined;
    return other?.name === call.name && (masked.has(item.id) || isSameJson(proposedInputOf(other), call.inputJson));
  });
  const [found] = index < 0 ? [] : answers.splice(index, 1);
  const answer = found && callOf(found.item);
  if (!answer) throw new Stuck(`This turn of the recording has no answer to that call of ${call.name}.`);
  // Even a call that never ran needs its input, to tell whether it is the same one.
  if (masked.has(found.item.id)) throw maskedAnswer(call.name);
  if (answer.background) {
    const result = create(ToolResultSchema, { value: { case: "text", value: receiptOf(found) } });
    return { state: ToolCallState.SUCCEEDED, result };
  }
  if (!isSettled(answer)) return undefined;
  if (asked.has(found.item.id) && !answer.approval?.approved && call.state !== ToolCallState.AWAITING_APPROVAL) {
    throw new Stuck(`${call.name} now runs without asking. In the recording it was not approved, so it has no answer.`);
  }
  // The model is told of an edit again.
  const edit = answer.approval?.proposedInputJson && { approval: answer.approval, inputJson: answer.inputJson };
  return { ...edit, state: answer.state, reason: answer.reason, result: answer.result ?? found.details?.result };
}

function isSameJson(one: string, other: string): boolean {
  return isDeepStrictEqual(JSON.parse(one), JSON.parse(other));
}

function maskedAnswer(name: string): Stuck {
  return new Stuck(`The payloads of ${name} are masked. To replay it, use \`sidecall export --unmasked\`.`);
}

function modelRepeating({ masked, written }: Conversation, step: RecordedStep | undefined): Agent["model"] {
  const parts = step?.outputs.flatMap(({ item }): ScriptedPart[] => {
    const { content } = item;
    // A provider may stream only part of what it gives whole at the end.
    const asWritten = (checked: string) => inputOf(written.get(item.id) || "{}", inputOf(checked));
    switch (content.case) {
      case "message":
        return [content.value.text];
      case "widget":
        return [{ widget: content.value.name, props: asWritten(content.value.propsJson) }];
      case "toolCall":
        if (!isAnswered(item)) return [];
        if (masked.has(item.id) && item.state === ItemState.COMPLETE) throw maskedAnswer(content.value.name);
        return [{ call: content.value.name, input: asWritten(proposedInputOf(content.value)) }];
      case "reasoning":
      case "action":
      case "notice":
      case "source":
      case undefined:
        return [];
      default:
        return unreachable(content);
    }
  });
  return scriptedModel(() => parts ?? []);
}
