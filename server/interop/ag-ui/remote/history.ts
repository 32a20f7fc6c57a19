import type { AssistantMessage, ContentPart, Message, ResumeEntry, ToolMessage, UserMessage } from "@ag-ui/core";
import type { RemoteStep } from "../../../../gen/ts/sidecall/log/v1/remote_step_pb.js";
import { type Item, ItemState } from "../../../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../../../gen/ts/sidecall/v1/tool_pb.js";
import type { Widget } from "../../../../gen/ts/sidecall/v1/widget_pb.js";
import { toolAlias, widgetAlias } from "../../../../sdk/contract/names.js";
import { callOf, isSettled } from "../../../../sdk/timeline/calls.js";
import type { SessionState } from "../../../engine/state.js";
import { cutsOf } from "../../../models/cuts.js";
import { proposedInputOf } from "../../../models/edits.js";
import { type HistoryItem, isAnswered, resultTextOf } from "../../../models/history.js";
import type { UserPart } from "../../../models/language-model.js";
import { outputOf, widgetOutputOf } from "../../../models/outputs.js";
import { stepsAndInputs } from "../../../models/prompt.js";
import { effectsPart, labels, userParts, widgetUpdatesIn } from "../../../models/user-parts.js";
import { messageIdOf } from "../messages.js";
import { resumeEntryOf } from "./interrupts.js";

/** The conversation, as a remote agent is sent it. */
export interface Thread {
  threadId: string;
  messages: Message[];
  resume: ResumeEntry[];
  /** The state that the agent's last step left. */
  stateJson: string;
  /** The name of each of the agent's own calls whose result is still to come, by its id. */
  heldCalls: Map<string, string>;
  callIds: Set<string>;
  /** Whether the agent has been sent this message, under its id or another. */
  holds(message: Message): boolean;
}

const uncut = cutsOf({});
const omitted = "[The app left out earlier messages, which did not fit]";

export function threadOf(
  state: SessionState,
  { history, hasOlder }: { history: readonly HistoryItem[]; hasOlder: boolean },
  files: ReadonlyMap<string, Uint8Array>,
): Thread {
  const steps = history.flatMap(({ details }) => details?.remoteStep ?? []);
  const current = currentStepOf(state, history);
  const itemOf = (id: number): Item | undefined => history.find(({ item }) => item.id === id)?.item;
  const interrupts = current?.interrupts ?? [];
  const resume = interrupts.map((each) => resumeEntryOf(each, callOf(itemOf(each.itemId) as Item)));
  const isHeld = (item: Item): boolean => {
    const call = callOf(item);
    return (
      resume.length > 0 &&
      !!call?.runByProvider &&
      (!isSettled(call) || interrupts.some(({ itemId }) => itemId === item.id))
    );
  };

  const writer = createWriter(state.id, steps, isHeld);
  const { messages } = writer;
  const say = (id: string, parts: UserPart[]) => parts.length > 0 && messages.push(userMessageOf(id, parts));
  const source = { provider: "", modelId: "", cuts: uncut, files: { data: files, spec: "v3" as const } };
  const sentFiles = new Set<string>();
  let untold = state.recap?.effects.filter(({ removedBeforeId }) => removedBeforeId > 0) ?? [];
  const tellRemovals = (itemId: number): void => {
    const due = untold.filter(({ removedBeforeId }) => removedBeforeId <= itemId);
    untold = untold.filter((effect) => !due.includes(effect));
    if (due[0]) say(`removed_${due[0].removedBeforeId}`, [effectsPart(labels.removedEffects, due)]);
  };

  let updates = widgetUpdatesIn(history, uncut);
  const tellUpdates = (stepId: number): void => {
    const due = updates.filter(({ afterStepId }) => afterStepId < stepId);
    updates = updates.filter((update) => !due.includes(update));
    if (due[0])
      say(
        `updated_${due[0].afterStepId}`,
        due.map(({ part }) => part),
      );
  };

  const groups = stepsAndInputs(history);
  // An agent resumes from the end of the history, so what the app has posted meanwhile goes before the step that waits.
  const waiting = resume.length > 0 ? groups.findLastIndex(([{ item }]) => item.stepId > 0) : -1;
  if (waiting >= 0) groups.push(...groups.splice(waiting, 1));
  if (hasOlder) say(messageIdOf(state.id, { id: 0 }), [{ type: "text", text: omitted }]);
  for (const group of groups) {
    const [first] = group;
    const { item } = first;
    tellRemovals(item.id);
    if (item.stepId > 0) tellUpdates(item.stepId);
    if (item.stepId > 0) writer.addStep(group);
    else say(messageIdOf(state.id, item), userParts(first, source, sentFiles));
  }
  tellRemovals(Infinity);
  if (resume.length === 0) tellUpdates(Infinity);

  const { sentStepId, lastStepId } = state.control;
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);
  return {
    threadId: current?.threadId ?? (sentStepId === 0 ? state.id : `${state.id}-${lastStepId}`),
    messages,
    resume,
    stateJson: steps.at(-1)?.stateJson ?? "{}",
    heldCalls: writer.heldCalls,
    callIds: writer.callIds,
    holds: ({ id, role, content }) =>
      writer.messageIds.has(id) || turn.some((sent) => sent.role === role && sent.content === content),
  };
}

/**
 * The last step, if the agent's thread still matches the log. Many agents keep a copy of each thread, which cannot be
 * corrected. So after a step that broke off or was removed, or an interrupt that was passed over, a new one begins.
 */
function currentStepOf({ control }: SessionState, history: readonly HistoryItem[]): RemoteStep | undefined {
  const step = history.find(({ item, details }) => item.stepId === control.sentStepId && details?.remoteStep);
  const { lastItemId, interrupts = [] } = step?.details?.remoteStep ?? {};
  const isWhole = history.some(({ item }) => item.id === lastItemId);
  return isWhole && (interrupts.length === 0 || control.stepsInRun > 0) ? step?.details?.remoteStep : undefined;
}

function userMessageOf(id: string, parts: UserPart[]): UserMessage {
  const content = parts.map((part): ContentPart => {
    if (part.type === "text") return { type: "text", text: part.text };
    const value = Buffer.from(part.data as Uint8Array).toString("base64");
    const type = part.mediaType.startsWith("image/") ? "image" : "document";
    return { type, source: { type: "data", value, mimeType: part.mediaType }, metadata: { filename: part.filename } };
  });
  const [only] = content;
  return { id, role: "user", content: content.length === 1 && only?.type === "text" ? only.text : content };
}

/** Gives steps back under the agent's own ids, by which it tells them from new messages. */
function createWriter(sessionId: string, steps: readonly RemoteStep[], isHeld: (item: Item) => boolean) {
  const messages: Message[] = [];
  const heldCalls = new Map<string, string>();
  const [messageIds, callIds] = [new Set<string>(), new Set<string>()];
  const merged = (field: "messageIds" | "resultIds" | "encryptedValues") =>
    new Map(steps.flatMap((step) => Object.entries<string>(step[field])));
  const [givenIds, resultIds, encrypted] = [merged("messageIds"), merged("resultIds"), merged("encryptedValues")];
  const unkept = new Set(steps.flatMap((step) => step.unkeptItemIds));

  /** The agent's id, unless it gave none or has used it before. */
  function identity(used: Set<string>, given: string | undefined, own: string) {
    const id = given && !used.has(given) ? given : own;
    used.add(id);
    const encryptedValue = encrypted.get(id);
    return { id, ...(encryptedValue && { encryptedValue }) };
  }

  function addStep(step: readonly HistoryItem[]): void {
    let last: AssistantMessage | undefined;
    let results: ToolMessage[] = [];
    /** The app's results came after the whole step, so all that follows such a call joins its message. */
    let awaitsApp = false;
    for (const each of step) {
      const { item } = each;
      const { content } = item;
      const [given, own] = [givenIds.get(`${item.id}`) || undefined, messageIdOf(sessionId, item)];
      const call = madeCallOf(each);
      if (unkept.has(item.id) && !isHeld(item)) continue;
      if (content.case === "reasoning" && given && !awaitsApp) {
        messages.push(...results, {
          ...identity(messageIds, given, own),
          role: "reasoning",
          content: content.value.text,
        });
        [last, results] = [undefined, []];
      }
      const text = content.case === "message" ? content.value.text : "";
      if (!call && !text) continue;
      const joins = awaitsApp || (call ? (given ?? last?.id) === last?.id : given === last?.id && !last?.toolCalls);
      if (!last || !joins) {
        last = { ...identity(messageIds, given, own), role: "assistant" };
        messages.push(...results, last);
        results = [];
      }
      if (text) last.content = last.content ? `${last.content}\n\n${text}` : text;
      if (!call) continue;
      const named = identity(callIds, each.details?.providerCallId, `call_${item.id}`);
      last.toolCalls = [...(last.toolCalls ?? []), { ...named, type: "function", function: call }];
      awaitsApp ||= isAnswered(item);
      if (isHeld(item)) heldCalls.set(each.details?.providerCallId ?? "", call.name);
      else {
        const result = identity(messageIds, resultIds.get(named.id), `${own}_result`);
        results.push({ ...result, role: "tool", toolCallId: named.id, ...outcomeOf(each) });
      }
    }
    messages.push(...results);
  }

  return { messages, messageIds, callIds, heldCalls, addStep };
}

/** Undefined for an activity, a question, and a call that was cut off before it was made. */
function madeCallOf({ item: { content, state }, details }: HistoryItem) {
  if (!details?.providerCallId) return undefined;
  const argumentsOf = (json: string): string => (state === ItemState.COMPLETE ? json : "{}");
  if (content.case === "widget") {
    return { name: widgetAlias(content.value.name), arguments: argumentsOf(content.value.propsJson) };
  }
  if (content.case !== "toolCall") return undefined;
  const { name, runByProvider } = content.value;
  return { name: runByProvider ? name : toolAlias(name), arguments: argumentsOf(proposedInputOf(content.value)) };
}

function outcomeOf(each: HistoryItem): Pick<ToolMessage, "content" | "error"> {
  const { content } = each.item;
  const call = callOf(each.item);
  // The agent's own words go back as they were.
  const own = call?.runByProvider && (call.state === ToolCallState.SUCCEEDED || resultTextOf(each));
  if (own) return { content: resultTextOf(each) };
  const { type, value } = call ? outputOf(call, each, uncut) : widgetOutputOf(content.value as Widget);
  return { content: value, ...(type === "error-text" && { error: value }) };
}
