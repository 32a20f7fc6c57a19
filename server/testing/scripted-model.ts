import { setTimeout as delay } from "node:timers/promises";
import type { Mention } from "../../sdk/contract/mention.js";
import { stateAlias, toolAlias, widgetAlias } from "../../sdk/contract/names.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import { applyEdits } from "../../sdk/timeline/edits.js";
import { editNoteStart } from "../models/edits.js";
import type { CallOptions, LanguageModel, PromptMessage, StreamPart } from "../models/language-model.js";
import { acknowledgement, asideStart } from "../models/prompt.js";
import { labels } from "../models/user-parts.js";

/** A shared state stands for the tool that edits it. */
type Named = string | { name: string; kind?: string };

export type ScriptedPart =
  | string
  | { reasoning: string }
  | { source: { url?: string; title?: string } }
  | { call: Named; input?: JsonObject }
  | { widget: Named; props: JsonObject };

/** What the model writes in one step. */
export type ScriptedReply = ScriptedPart | readonly ScriptedPart[];

/** A message, or what the user did in a widget. */
interface ScriptedInput {
  /** Empty for an action, and in a turn that only a late result or a reminder has begun. */
  text: string;
  action?: { widget: string; name: string; payload: JsonObject };
}

/** `value` is parsed if it is JSON, and says why if not `ok`. */
interface ScriptedResult {
  ok: boolean;
  value: unknown;
}

/** What the model has read. It all comes from the prompt, so a script needs no state of its own. */
export interface ScriptedTurn extends ScriptedInput {
  /** All that this turn answers, oldest first: several, if some were queued. `text` and `action` are the user's last. */
  inputs: ScriptedInput[];
  /** What the page says that the user is looking at, by name. */
  context: JsonObject;
  /** What the user chose from the composer's menus in this turn. */
  mentions: Mention[];
  /** The agent's shared states as the model has read them, by name. */
  state: Record<string, JsonObject>;
  /** The names of the files that came with that message. */
  files: string[];
  /** How many steps the model has taken since then. */
  step: number;
  /** The latest result of this tool since then. */
  resultOf(tool: Named): ScriptedResult | undefined;
  /** Each call of this tool since then, in order. Its `input` has any edit that a person made before approving. */
  callsOf(tool: Named): (ScriptedResult & { input: JsonObject })[];
  /** The input of each call of this tool, in the model's last step, that a new message or a page's move kept from running. */
  notRunYet(tool: Named): JsonObject[];
  /** How a background call of this tool ended, if the turn brings that news. */
  lateResultOf(tool: Named): ScriptedResult | undefined;
  /** The texts of the reminders that have come due in this turn. */
  reminders: string[];
  /** Whether the model is offered this tool. */
  has(tool: Named): boolean;
  prompt: PromptMessage[];
}

export type Script = (turn: ScriptedTurn) => ScriptedReply | Promise<ScriptedReply>;

export interface ScriptedModelOptions {
  /** The pause before each piece of a reply. Defaults to none. */
  delayMs?: number;
}

/**
 * A model that does as it is told. Give it a function, or the reply for each step of a turn.
 *
 * @example
 * const model = scriptedModel([{ call: cartAdd, input: { sku: "boots" } }, "They are in your cart."]);
 */
export function scriptedModel(
  script: Script | readonly ScriptedReply[],
  { delayMs = 0 }: ScriptedModelOptions = {},
): LanguageModel {
  return {
    specificationVersion: "v3",
    provider: "sidecall.testing",
    modelId: "scripted",
    async doStream(options: CallOptions) {
      const turn = turnOf(options);
      const parts = partsOf(typeof script === "function" ? await script(turn) : (script[turn.step] ?? []));
      const stream = new ReadableStream<StreamPart>({
        async pull(controller) {
          const next = parts.next();
          if (next.done) return controller.close();
          if (delayMs > 0 && "delta" in next.value) await delay(delayMs, undefined, { signal: options.abortSignal });
          controller.enqueue(next.value);
        },
      });
      return { stream };
    },
  };
}

function nameOf(named: Named): string {
  if (typeof named === "string") return named;
  return named.kind === "state" ? stateAlias(named.name) : named.name;
}

function turnOf({ prompt, tools = [] }: CallOptions): ScriptedTurn {
  const start = prompt.findLastIndex((message) => message.role === "user");
  const asked = prompt[start];
  const parts = asked?.role === "user" ? asked.content : [];
  const texts = parts.flatMap((part) => (part.type === "text" ? part.text : []));
  const labelled = (label: string): unknown[] =>
    texts.flatMap((text) => (text.startsWith(label) ? [parsed(text.slice(label.length))] : []));
  const inputs = askingIn(texts).map(inputOf);
  const since = prompt.slice(start + 1);
  return {
    ...(inputs.at(-1) ?? { text: "" }),
    inputs,
    context: contextIn(prompt),
    mentions: labelled(labels.mentions).flat() as Mention[],
    state: statesIn(prompt),
    files: [
      ...labelled(labels.file).map((file) => Object(file).name),
      ...parts.flatMap((part) => (part.type === "file" ? part.filename : [])),
    ],
    step: since.filter((message) => message.role === "assistant").length,
    resultOf(tool) {
      const call = callsIn(since, tool).at(-1);
      return call && { ok: call.ok, value: call.value };
    },
    callsOf: (tool) => callsIn(since, tool),
    notRunYet: (tool) =>
      callsIn(lastStepOf(prompt), tool)
        .filter(({ ok, value }) => !ok && String(value).startsWith("Cancelled. Not run yet"))
        .map(({ input }) => input),
    lateResultOf(tool) {
      const ended = (labelled(labels.callEnded) as JsonObject[]).findLast(
        (each) => each.tool === toolAlias(nameOf(tool)),
      );
      return ended && { ok: ended.succeeded === true, value: parsed(String(ended.result)) };
    },
    reminders: labelled(labels.reminder).map((each) => Object(each).text),
    has: (tool) => tools.some(({ name }) => name === toolAlias(nameOf(tool))),
    prompt,
  };
}

const { typed, action, post, ...asides } = labels;

function isAside(text: string): boolean {
  return Object.values(asides).some((label) => text.startsWith(label));
}

/** A post is to be answered only if nothing else began the turn. It may be a notice, such as that a handoff has ended. */
function askingIn(texts: string[]): string[] {
  const isPost = (text: string): boolean => text.startsWith(labels.post);
  const own = texts.filter((text) => !isAside(text) && !isPost(text));
  if (own.length > 0) return own;
  const late = texts.findLastIndex((text) => text.startsWith(labels.reminder) || text.startsWith(labels.callEnded));
  return texts.slice(late + 1).filter(isPost);
}

/** What changed during a turn follows a result. */
function splitResult(text: string): { result: string; asides: string[] } {
  const pieces = text.split(asideStart);
  const end = pieces.findLastIndex((piece) => !isAside(piece)) + 1;
  return { result: pieces.slice(0, end).join(asideStart), asides: pieces.slice(end) };
}

function textsIn(prompt: PromptMessage[]): string[] {
  return prompt.flatMap(({ role, content }) => {
    if (role === "tool") return content.flatMap(({ output }) => splitResult(output.value).asides);
    return role === "user" ? content.flatMap((part) => (part.type === "text" ? part.text : [])) : [];
  });
}

function statesIn(prompt: PromptMessage[]): Record<string, JsonObject> {
  const states = new Map<string, JsonObject>();
  for (const text of textsIn(prompt)) {
    const label = [labels.state, labels.stateEdits].find((each) => text.startsWith(each));
    const { state, value = states.get(state), edits = [] } = label ? JSON.parse(text.slice(label.length)) : {};
    if (value) states.set(state, applyEdits(value, edits));
  }
  return Object.fromEntries(states);
}

/** A prompt says only what has changed. */
function contextIn(prompt: PromptMessage[]): JsonObject {
  const context = new Map<string, unknown>();
  for (const text of textsIn(prompt)) {
    const after = (label: string) => (text.startsWith(label) ? Object(parsed(text.slice(label.length))) : {});
    for (const name of Object.values<string>(after(labels.contextGone))) context.delete(name);
    for (const [name, value] of Object.entries(after(labels.context))) context.set(name, value);
  }
  return Object.fromEntries(context) as JsonObject;
}

function inputOf(text: string): ScriptedInput {
  const action = text.startsWith(labels.action) ? parsed(text.slice(labels.action.length)) : undefined;
  return typeof action === "object" ? { text: "", action: action as ScriptedInput["action"] } : { text };
}

function callsIn(messages: PromptMessage[], tool: Named): ReturnType<ScriptedTurn["callsOf"]> {
  const results = messages.flatMap((message) => (message.role === "tool" ? message.content : []));
  const parts = messages.flatMap((message) => (message.role === "assistant" ? message.content : []));
  return parts.flatMap((part) => {
    if (part.type !== "tool-call" || part.toolName !== toolAlias(nameOf(tool))) return [];
    const output = results.find(({ toolCallId }) => toolCallId === part.toolCallId)?.output;
    if (!output) return [];
    const { edit, result } = splitEdit(splitResult(output.value).result);
    return { input: { ...(part.input as JsonObject), ...edit }, ok: output.type === "text", value: parsed(result) };
  });
}

/** What a person changed before approving comes before the result. */
function splitEdit(text: string): { edit?: JsonObject; result: string } {
  if (!text.startsWith(editNoteStart)) return { result: text };
  const [json = "", ...rest] = text.slice(editNoteStart.length).split("\n\n");
  return { edit: Object(parsed(json)), result: rest.join("\n\n") };
}

/** The prompt from the last message that the model itself wrote. */
function lastStepOf(prompt: PromptMessage[]): PromptMessage[] {
  const isOwn = ({ role, content }: PromptMessage): boolean =>
    role === "assistant" && content.some((part) => part.type !== "text" || part.text !== acknowledgement);
  return prompt.slice(prompt.findLastIndex(isOwn));
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function* partsOf(reply: ScriptedReply): Generator<StreamPart> {
  let unified = "stop";
  for (const [index, part] of ([] as ScriptedPart[]).concat(reply).entries()) {
    const id = `part${index}`;
    if (typeof part === "string" || "reasoning" in part) {
      const [kind, text] =
        typeof part === "string" ? (["text", part] as const) : (["reasoning", part.reasoning] as const);
      yield { type: `${kind}-start`, id };
      for (const delta of text.match(/\s*\S+|\s+/g) ?? []) yield { type: `${kind}-delta`, id, delta };
      yield { type: `${kind}-end`, id };
      continue;
    }
    if ("source" in part) {
      yield { type: "source", ...part.source };
      continue;
    }
    const toolName = "call" in part ? toolAlias(nameOf(part.call)) : widgetAlias(nameOf(part.widget));
    const input = JSON.stringify("call" in part ? (part.input ?? {}) : part.props);
    yield { type: "tool-input-start", id, toolName };
    for (const delta of input.match(/.{1,16}/gsu) ?? []) yield { type: "tool-input-delta", id, delta };
    yield { type: "tool-input-end", id };
    yield { type: "tool-call", toolCallId: id, toolName, input };
    unified = "tool-calls";
  }
  yield { type: "finish", finishReason: { unified, raw: unified }, usage: { inputTokens: {}, outputTokens: {} } };
}
