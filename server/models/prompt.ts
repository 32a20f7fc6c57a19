import type { PageChange, Recap } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { toolAlias, widgetAlias } from "../../sdk/contract/names.js";
import { boundEffects, effectsOf } from "../engine/effects.js";
import { unreachable } from "../engine/items.js";
import type { Cuts } from "./cuts.js";
import { proposedInputOf } from "./edits.js";
import { type HistoryItem, pageChangeIn } from "./history.js";
import type { PromptMessage, ResultPart, UserPart } from "./language-model.js";
import { outputOf, widgetOutputOf } from "./outputs.js";
import { madeFilePart, optionsOf, ownDetailsOf, type ProviderCalls, providerCallsOf } from "./own-parts.js";
import {
  effectsPart,
  type Files,
  labels,
  pageParts,
  rereadParts,
  summaryParts,
  type TextPart,
  userParts,
  widgetUpdatesIn,
} from "./user-parts.js";

export interface PromptSource {
  instructions: string;
  recap?: Recap;
  /** The items that follow the recap's summary. */
  history: readonly HistoryItem[];
  /** The model that will read it. */
  provider: string;
  modelId: string;
  cuts: Cuts;
  files: Files;
  /** What this step is told about the page. */
  pageChange?: PageChange;
}

/** Stands for the model between a result and the user's next message. */
export const acknowledgement = "Noted.";

/** Comes between a result and an aside. */
export const asideStart = "\n\n";

/** Turns a session's history into a prompt that every provider accepts, however its runs ended. */
export function buildPrompt(source: PromptSource): PromptMessage[] {
  const { instructions, recap, cuts } = source;
  const prompt: PromptMessage[] = instructions.trim() ? [{ role: "system", content: instructions.toWellFormed() }] : [];
  const usedIds = new Set<string>();
  const ranByProvider = providerCallsOf(source);
  const sentFiles = new Set<string>();
  let untold = recap?.effects.filter(({ removedBeforeId }) => removedBeforeId > 0) ?? [];
  const removalsBefore = (itemId: number): TextPart[] => {
    const due = untold.filter(({ removedBeforeId }) => removedBeforeId <= itemId);
    untold = untold.filter((effect) => !due.includes(effect));
    return due.length > 0 ? [effectsPart(labels.removedEffects, due)] : [];
  };

  let updates = widgetUpdatesIn(source.history, cuts);
  const updatesBefore = (stepId: number): TextPart[] => {
    const due = updates.filter(({ afterStepId }) => afterStepId < stepId);
    updates = updates.filter((update) => !due.includes(update));
    return due.map(({ part }) => part);
  };

  addAside(prompt, summaryParts(recap));
  const omitted = source.history.filter(({ item }) => item.id < cuts.omittedEndId).map(({ item }) => item);
  if (omitted.length > 0) addAside(prompt, [effectsPart(labels.omitted, boundEffects(effectsOf(omitted)))]);
  for (const group of stepsAndInputs(source.history.filter(({ item }) => item.id >= cuts.omittedEndId))) {
    const [first] = group;
    const removals = removalsBefore(first.item.id);
    if (first.item.stepId === 0) addUserParts(prompt, [...removals, ...userParts(first, source, sentFiles)]);
    else {
      addAside(prompt, [...removals, ...updatesBefore(first.item.stepId), ...pageParts(pageChangeIn(first, cuts))]);
      prompt.push(...stepMessages(group, source, usedIds, ranByProvider));
      const reread = rereadParts(group, source, sentFiles);
      if (reread.length > 0) addUserParts(prompt, reread);
    }
  }
  addAside(prompt, [...removalsBefore(Infinity), ...updatesBefore(Infinity), ...pageParts(source.pageChange)]);
  return prompt;
}

/** The items of each step together, and each other item by itself. */
export function stepsAndInputs(history: readonly HistoryItem[]) {
  const groups: [HistoryItem, ...HistoryItem[]][] = [];
  for (const each of history) {
    const last = groups.at(-1);
    if (each.item.stepId > 0 && each.item.stepId === last?.[0].item.stepId) last.push(each);
    else groups.push([each]);
  }
  return groups;
}

/** After calls, an aside joins the last result. A user's message there would end the model's turn, and its reasoning. */
function addAside(prompt: PromptMessage[], parts: TextPart[]): void {
  const last = prompt.at(-1);
  const output = last?.role === "tool" ? last.content.at(-1)?.output : undefined;
  if (output) output.value += parts.map(({ text }) => asideStart + text).join("");
  else if (parts.length > 0) addUserParts(prompt, parts);
}

function addUserParts(prompt: PromptMessage[], content: UserPart[]): void {
  const last = prompt.at(-1);
  // Mistral refuses a user's message straight after a result.
  if (last?.role === "tool") prompt.push({ role: "assistant", content: [{ type: "text", text: acknowledgement }] });
  if (last?.role === "user") last.content.push(...content);
  else prompt.push({ role: "user", content });
}

/** One step is one assistant message, then one message with a result for each of its calls. */
function stepMessages(
  step: HistoryItem[],
  source: PromptSource,
  usedIds: Set<string>,
  ranByProvider: ProviderCalls,
): PromptMessage[] {
  const parts = [...(ranByProvider.lateResults.get(step[0]?.item.stepId ?? 0) ?? [])];
  const results: ResultPart[] = [];
  // A signature may cover the provider's own call ids. With none, ours are safer: every provider takes them.
  const isSigned = step.some(({ details }) => details?.providerMetadataJson);
  for (const each of step) {
    const { item, details } = each;
    const { content } = item;
    const own = ownDetailsOf(each, source);
    const metadata = optionsOf(own?.providerMetadataJson);
    const exact = ranByProvider.parts.get(item.id);
    const addCall = (toolName: string, inputJson: string, output: ResultPart["output"]): void => {
      // A step that was stopped never made its calls.
      if (!details?.provider) return;
      const toolCallId = promptCallId(item.id, isSigned ? own?.providerCallId : "", usedIds);
      const input = item.state === ItemState.COMPLETE ? JSON.parse(inputJson) : {};
      parts.push({ type: "tool-call", toolCallId, toolName, input, ...metadata });
      results.push({ type: "tool-result", toolCallId, toolName, output });
    };
    switch (content.case) {
      case "message":
        if (content.value.text.trim()) parts.push({ type: "text", text: content.value.text, ...metadata });
        parts.push(...content.value.attachments.map((file) => madeFilePart(file, each, source)));
        break;
      case "reasoning":
        if (own) parts.push({ type: "reasoning", text: content.value.text, ...metadata });
        break;
      case "toolCall":
        if (exact) parts.push(...exact);
        else {
          const call = content.value;
          addCall(toolAlias(call.name), proposedInputOf(call), outputOf(call, each, source.cuts));
        }
        break;
      case "widget":
        addCall(widgetAlias(content.value.name), content.value.propsJson, widgetOutputOf(content.value));
        break;
      case "action":
      case "notice":
      case "source":
      case undefined:
        break;
      default:
        unreachable(content);
    }
  }
  // OpenAI refuses reasoning that led to nothing.
  while (parts.at(-1)?.type === "reasoning") parts.pop();
  if (parts.length === 0) return [];
  const message: PromptMessage = { role: "assistant", content: parts };
  return results.length > 0 ? [message, { role: "tool", content: results }] : [message];
}

/** The given id if that is safe, or else ours: nine alphanumerics, as Mistral needs. */
function promptCallId(itemId: number, given = "", used: Set<string>): string {
  // A model that writes its own ids may imitate ours, and hit one that we have yet to use.
  const isSafe = /^(?!sc\w{7}$)[\w-]{1,40}$/.test(given) && !used.has(given);
  const id = isSafe ? given : `sc${itemId.toString(36).padStart(7, "0")}`;
  used.add(id);
  return id;
}
