import { defineAgent } from "sidecall/server";
import { type ScriptedTurn, scriptedModel } from "sidecall/testing";
import { tools } from "./tools.js";

/**
 * To "call echo:one ask:two" the model makes those calls, and then says what it read of each tool.
 * To "ramble" it talks until it is interrupted, the first time. To anything else it says it back three times.
 */
export function createAgent() {
  const prompt = scriptedModel(reply, { delayMs: 5 });
  const endless = scriptedModel(["and on ".repeat(10_000)], { delayMs: 20 });
  let hasRambled = false;
  const doStream = (options) => {
    const rambles = !hasRambled && options.prompt.at(-1).content.at(-1).text === "ramble";
    hasRambled ||= rambles;
    return (rambles ? endless : prompt).doStream(options);
  };
  return defineAgent({ model: { ...prompt, doStream }, tools: Object.values(tools) });
}

function reply({ text, step, resultOf }: ScriptedTurn) {
  const [verb, ...words] = text.split(" ");
  if (verb !== "call") return `${text} ${text} ${text}`;
  const calls = words.map((word) => word.split(":"));
  if (step === 0) return calls.map(([name, text]) => ({ call: name, input: { text } }));
  const sentence = (name: string): string => {
    const { ok, value } = resultOf(name);
    return ok ? `${name} gave ${value.text}` : `${name} did not: ${value}`;
  };
  return calls.map(([name]) => sentence(name)).join(", ");
}
