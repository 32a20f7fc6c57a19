import { setTimeout as delay } from "node:timers/promises";
import type { Agent } from "../agents/agent.js";
import type { CallOptions } from "../models/language-model.js";
import { type ScriptedReply, type ScriptedTurn, scriptedModel } from "../testing/scripted-model.js";
import { tools } from "./tools.js";

const slowWordMs = 30;
/** Longer than any case. */
const neverMs = 600_000;

/** docs/conformance.md says what its model answers to each message. */
export function createAgent(): Agent {
  let hasRambled = false;

  async function doStream(options: CallOptions) {
    let isEndless = false;
    const script = (turn: ScriptedTurn): ScriptedReply => {
      const rambles = turn.text === "ramble" && !hasRambled;
      hasRambled ||= rambles;
      isEndless = rambles || turn.text.startsWith("trickle ");
      return rambles ? "and on ".repeat(10_000) : reply(turn);
    };
    const { stream } = await scriptedModel(script, { delayMs: 5 }).doStream(options as never);
    const withoutEnd = new TransformStream<{ type: string }, { type: string }>({
      async transform(part, controller) {
        await delay(part.type === "text-end" ? neverMs : slowWordMs, undefined, { signal: options.abortSignal });
        controller.enqueue(part);
      },
    });
    return { stream: isEndless ? stream.pipeThrough(withoutEnd) : stream };
  }

  return { model: { ...scriptedModel([]), doStream }, tools: Object.values(tools) };
}

function reply({ text, step, resultOf }: ScriptedTurn): ScriptedReply {
  const [verb, ...words] = text.split(" ");
  if (verb === "trickle") return words.join(" ");
  if (verb !== "call") return `${text} ${text} ${text}`;
  const calls = words.map((word) => word.split(":") as [string, string]);
  if (step === 0) return calls.map(([name, text]) => ({ call: name, input: { text } }));
  const sentence = (name: string): string => {
    const result = resultOf(name);
    return result?.ok ? `${name} gave ${Object(result.value).text}` : `${name} did not: ${result?.value}`;
  };
  return calls.map(([name]) => sentence(name)).join(", ");
}
