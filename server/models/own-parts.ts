import type { ItemDetails } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Attachment } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { toolAlias } from "../../sdk/contract/names.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { stringifyJson } from "../json.js";
import { lengthShown } from "./cuts.js";
import { type HistoryItem, isAnswered } from "./history.js";
import type { AssistantPart, ProviderMetadata } from "./language-model.js";
import type { PromptSource } from "./prompt.js";
import { traitsOf } from "./providers.js";
import { labels } from "./user-parts.js";

// What goes back as it came, but only to the model that made it.

/** The item's details, if this model made it and has not refused them since. */
export function ownDetailsOf({ item, details }: HistoryItem, source: PromptSource): ItemDetails | undefined {
  const isOwn = details?.provider === source.provider && (details.modelId || source.modelId) === source.modelId;
  return isOwn && item.id >= source.cuts.metadataStartId ? details : undefined;
}

export function optionsOf(providerMetadataJson = ""): { providerOptions?: ProviderMetadata } {
  return providerMetadataJson ? { providerOptions: JSON.parse(providerMetadataJson) } : {};
}

/** A file that a model made. Most packages drop one in the assistant's role, so then it is only named. */
export function madeFilePart(
  { id, name, mediaType }: Attachment,
  each: HistoryItem,
  source: PromptSource,
): AssistantPart {
  const { files, cuts } = source;
  const own = ownDetailsOf(each, source);
  const data = own && traitsOf(source).takesOwnFiles && !cuts.refusedAttachmentIds.includes(id) && files.data.get(id);
  if (!data) return { type: "text", text: labels.madeFile + stringifyJson({ name }) };
  const file = { mediaType, filename: name, data: files.spec === "v3" ? data : { type: "data" as const, data } };
  return { type: "file", ...file, ...optionsOf(own.providerMetadataJson) };
}

export interface ProviderCalls {
  /** What stands for each call, by its item. One that is missing here goes as an ordinary call. */
  parts: Map<number, AssistantPart[]>;
  /** The results that a step begins with, by its id. */
  lateResults: Map<number, AssistantPart[]>;
}

/** The calls that the model's provider ran, with each result where it came. */
export function providerCallsOf(source: PromptSource): ProviderCalls {
  const { history, cuts } = source;
  const calls: ProviderCalls = { parts: new Map(), lateResults: new Map() };
  for (const [index, each] of history.entries()) {
    const { id, stepId } = each.item;
    const call = callOf(each.item);
    const own = call?.runByProvider && ownDetailsOf(each, source);
    if (!own) continue;
    const named = { toolCallId: own.providerCallId, toolName: toolAlias(call.name) };
    const made = (): AssistantPart => ({
      type: "tool-call",
      ...named,
      input: JSON.parse(call.inputJson),
      providerExecuted: true,
      ...optionsOf(own.providerMetadataJson),
    });
    // Nothing in the user's role may come between a call and its result, but for the results of the app's own calls.
    const next = history.find(({ item }, at) => at > index && item.stepId !== stepId)?.item;
    const given = own.providerResult;
    if (call.state === ToolCallState.EXECUTING && !next && !source.pageChange) calls.parts.set(id, [made()]);
    if (!given || lengthShown(given.valueJson.length, id, cuts) < given.valueJson.length) continue;
    const result: AssistantPart = {
      type: "tool-result",
      ...named,
      output: { type: given.isError ? "error-json" : "json", value: JSON.parse(given.valueJson) },
      ...optionsOf(given.providerMetadataJson),
    };
    const isLate =
      next?.stepId === given.stepId && history.some(({ item }) => item.stepId === stepId && isAnswered(item));
    calls.parts.set(id, isLate ? [made()] : [made(), result]);
    if (isLate) calls.lateResults.set(given.stepId, [...(calls.lateResults.get(given.stepId) ?? []), result]);
  }
  return calls;
}
