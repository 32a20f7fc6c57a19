import { setTimeout as delay } from "node:timers/promises";
import { toolAlias, widgetAlias } from "../../sdk/contract/names.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import type { CallOptions, LanguageModel, PromptMessage, StreamPart } from "../models/language-model.js";
import { labels } from "../models/user-parts.js";

type Named = string | { name: string };

export type ScriptedPart =
  | string
  | { reasoning: string }
  | { source: { url?: string; title?: string } }
  | { call: Named; input?: JsonObject }
  | { widget: Named; props: JsonObject };

/** What the model writes in one step. */
export type ScriptedReply = ScriptedPart | readonly ScriptedPart[];

/** What the model has read. It all comes from the prompt, so a script needs no state of its own. */
export interface ScriptedTurn {
  /** The user's last message. Empty if they last acted in a widget. */
  text: string;
  action?: { widget: string; name: string; payload: JsonObject };
  /** What the page says that the user is looking at, by name. */
  context: JsonObject;
  /** The names of the files that came with that message. */
  files: string[];
  /** How many steps the model has taken since then. */
  step: number;
  /** The latest result of this tool since then. `value` is parsed if it is JSON, and says why if not `ok`. */
  resultOf(tool: Named): { ok: boolean; value: unknown } | undefined;
  /** Whether the model is offered this tool. */
  has(tool: Named): boolean;
  prompt: PromptMessage[];
}

export type Script = (turn: ScriptedTurn) => ScriptedReply | Promise<ScriptedReply>;

export interface ScriptedModelOptions {
  /** The pause before each piece of a reply. Defaults to none. */
  delayMs?: number;
}

/** A model that does as it is told. Give it a function, or the reply for each step of a turn. */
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
  return typeof named === "string" ? named : named.name;
}

function turnOf({ prompt, tools = [] }: CallOptions): ScriptedTurn {
  const start = prompt.findLastIndex((message) => message.role === "user");
  const asked = prompt[start];
  const parts = asked?.role === "user" ? asked.content : [];
  const texts = parts.flatMap((part) => (part.type === "text" ? part.text : []));
  const labelled = (label: string): unknown[] =>
    texts.flatMap((text) => (text.startsWith(label) ? [parsed(text.slice(label.length))] : []));
  const asides = [labels.unavailable, labels.context, labels.file, labels.unreadFile];
  const text = texts.findLast((each) => !asides.some((label) => each.startsWith(label))) ?? "";
  const action = text.startsWith(labels.action) ? labelled(labels.action).at(-1) : undefined;
  const since = prompt.slice(start + 1);
  const results = since.flatMap((message) => (message.role === "tool" ? message.content : []));
  return {
    ...(typeof action === "object" ? { text: "", action: action as ScriptedTurn["action"] } : { text }),
    context: Object(labelled(labels.context).at(-1)),
    files: [
      ...labelled(labels.file).map((file) => Object(file).name),
      ...parts.flatMap((part) => (part.type === "file" ? part.filename : [])),
    ],
    step: since.filter((message) => message.role === "assistant").length,
    resultOf(tool) {
      const output = results.findLast((result) => result.toolName === toolAlias(nameOf(tool)))?.output;
      return output && { ok: output.type === "text", value: parsed(output.value) };
    },
    has: (tool) => tools.some(({ name }) => name === toolAlias(nameOf(tool))),
    prompt,
  };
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
