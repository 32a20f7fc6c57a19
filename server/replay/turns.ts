import { RunState, type Usage } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type HistoryItem, isAnswered } from "../models/history.js";
import type { Conversation, Scene } from "./conversation.js";

export interface RecordedStep {
  /** The messages, actions and posts that it was the first to read. */
  inputs: Item[];
  outputs: HistoryItem[];
  scene: Scene;
  /** It was stopped, or still going, so its calls were never made. */
  wasInterrupted: boolean;
}

export interface RecordedTurn {
  steps: RecordedStep[];
  /** Inputs that no step of this turn read. */
  unread: Item[];
  /** The model did not get to finish: the user stopped it or moved on, or the export came first. */
  wasCut: boolean;
  /** Why its run failed. Empty if it did not. */
  failure: string;
  /** Of the steps that its outputs come from. */
  usage: Usage[];
}

/** Splits the timeline as it finally stands, so what an edit or a regeneration replaced has no part. */
export function turnsOf(conversation: Conversation): RecordedTurn[] {
  const groups: HistoryItem[][] = [];
  for (const each of conversation.history) {
    if (each.item.id === each.item.turnId || groups.length === 0) groups.push([]);
    groups.at(-1)?.push(each);
  }
  return groups.map((group) => turnOf(conversation, group));
}

function turnOf({ steps: ended, scenes, runs }: Conversation, history: HistoryItem[]): RecordedTurn {
  const { run, scene = {} } = runs.get(history[0]?.item.id ?? 0) ?? {};
  const wasCut = run?.state !== RunState.COMPLETED && run?.state !== RunState.FAILED;
  const steps: RecordedStep[] = [];
  const unread: Item[] = [];
  const addStep = (fields: Pick<RecordedStep, "scene" | "wasInterrupted">): unknown =>
    steps.push({ ...fields, inputs: unread.splice(0), outputs: [] });
  for (const each of history) {
    const { stepId } = each.item;
    if (stepId === 0) {
      unread.push(each.item);
      continue;
    }
    const last = steps.at(-1);
    // The step after a pause only goes on with the same answer.
    const goesOn =
      last && unread.length === 0 && ended.has(stepId) && !last.outputs.some(({ item }) => isAnswered(item));
    if (stepId !== last?.outputs.at(-1)?.item.stepId && !goesOn) {
      addStep({ scene: scenes.get(stepId) ?? scene, wasInterrupted: !ended.has(stepId) });
    }
    steps.at(-1)?.outputs.push(each);
  }
  // The model failed or said nothing, and a replay gives it another chance.
  if (steps.length === 0 && !wasCut) addStep({ scene, wasInterrupted: false });
  const usage = [...new Set(history.map(({ item }) => item.stepId))].flatMap((id) => ended.get(id)?.usage ?? []);
  return { steps, unread, wasCut, failure: run?.errorMessage ?? "", usage };
}
