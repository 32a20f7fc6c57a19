import type { ItemDetails } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { toolAlias, widgetAlias } from "../../sdk/contract/names.js";
import { unreachable } from "../engine/items.js";
import type { HistoryItem } from "./history.js";
import type { AssistantPart, PromptMessage, ResultPart, UserPart } from "./language-model.js";
import { type Files, type PageFacts, pageParts, userParts } from "./user-parts.js";

export interface PromptSource extends PageFacts {
  instructions: string;
  history: readonly HistoryItem[];
  /** The provider that will read it. */
  provider: string;
  /** Items with a lower id go without their reasoning and provider metadata. */
  metadataStartId: number;
  files: Files;
}

/** What the model reads before the reason. Most providers pass on no error flag, so the words must say it. */
const outcomes: Partial<Record<ToolCallState, string>> = {
  [ToolCallState.FAILED]: "Failed.",
  [ToolCallState.DENIED]: "Denied, so it was not done.",
  [ToolCallState.CANCELLED]: "Cancelled.",
  [ToolCallState.TIMED_OUT]: "Timed out, so it was not done.",
  [ToolCallState.OUTCOME_UNKNOWN]: "Outcome unknown: it may or may not have taken effect. Check before repeating it.",
};

/** Stands for the model between a result and the user's next message. */
export const acknowledgement = "Noted.";

/** Turns a session's history into a prompt that every provider accepts, however its runs ended. */
export function buildPrompt(source: PromptSource): PromptMessage[] {
  const { instructions, history, files } = source;
  const prompt: PromptMessage[] = instructions.trim() ? [{ role: "system", content: instructions.toWellFormed() }] : [];
  const usedIds = new Set<string>();
  const sentFiles = new Set<string>();
  let step: HistoryItem[] = [];
  for (const each of history) {
    if (each.item.stepId !== step[0]?.item.stepId) {
      prompt.push(...stepMessages(step, source, usedIds));
      step = [];
    }
    if (each.item.stepId === 0) addUserParts(prompt, userParts(each.item, files, sentFiles));
    else step.push(each);
  }
  prompt.push(...stepMessages(step, source, usedIds));
  // These change often, so they come as late as they can, after all that a provider has cached.
  prompt.findLast((message) => message.role === "user")?.content.push(...pageParts(source));
  return prompt;
}

function addUserParts(prompt: PromptMessage[], content: UserPart[]): void {
  const last = prompt.at(-1);
  // Mistral refuses a user's message straight after a result.
  if (last?.role === "tool") prompt.push({ role: "assistant", content: [{ type: "text", text: acknowledgement }] });
  if (last?.role === "user") last.content.push(...content);
  else prompt.push({ role: "user", content });
}

/** One step is one assistant message, then one message with a result for each of its calls. */
function stepMessages(step: HistoryItem[], source: PromptSource, usedIds: Set<string>): PromptMessage[] {
  const parts: AssistantPart[] = [];
  const results: ResultPart[] = [];
  // A signature may cover the provider's own call ids. With none, ours are safer: every provider takes them.
  const isSigned = step.some(({ details }) => details?.providerMetadataJson);
  for (const { item, details } of step) {
    const { content } = item;
    const own = details?.provider === source.provider && item.id >= source.metadataStartId ? details : undefined;
    const metadata = own?.providerMetadataJson ? { providerOptions: JSON.parse(own.providerMetadataJson) } : {};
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
        break;
      case "reasoning":
        if (own) parts.push({ type: "reasoning", text: content.value.text, ...metadata });
        break;
      case "toolCall":
        addCall(toolAlias(content.value.name), content.value.inputJson, outputOf(content.value, details));
        break;
      case "widget": {
        const { name, propsJson, errorMessage } = content.value;
        const output = errorMessage ? failure(ToolCallState.FAILED, errorMessage) : success("The user can now see it.");
        addCall(widgetAlias(name), propsJson, output);
        break;
      }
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

function outputOf(call: ToolCall, details: ItemDetails | undefined): ResultPart["output"] {
  if (call.state !== ToolCallState.SUCCEEDED) return failure(call.state, call.reason);
  const text = (call.result ?? details?.result)?.value.value;
  return success(text?.trim() ? text : "Done. It returned nothing.");
}

function success(value: string): ResultPart["output"] {
  return { type: "text", value };
}

function failure(state: ToolCallState, reason: string): ResultPart["output"] {
  return { type: "error-text", value: `${outcomes[state]} ${reason}`.trim() };
}
