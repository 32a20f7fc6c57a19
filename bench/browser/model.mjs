import { setTimeout as sleep } from "node:timers/promises";
import { nowMs } from "../meters.mjs";
import { languageModel } from "../server/model.mjs";

const intervalMs = 5;

/** The answer at 200 deltas a second. A late timer is caught up on, as a provider waits for nobody. */
export async function* pacedAnswer(answer) {
  const start = nowMs();
  for (const [index, delta] of answer.entries()) {
    const waitMs = start + index * intervalMs - nowMs();
    if (waitMs > 0) await sleep(waitMs);
    yield delta;
  }
}

/** Gives the messages that `takeReplies` has for a step, at once. If it has none, streams the answer. */
export function createModel(answer, takeReplies = () => undefined) {
  async function* parts() {
    const messages = takeReplies()?.map((text) => [text]) ?? [pacedAnswer(answer)];
    for (const [index, deltas] of messages.entries()) {
      const id = `${index}`;
      yield { type: "text-start", id };
      for await (const delta of deltas) yield { type: "text-delta", id, delta };
      yield { type: "text-end", id };
    }
    yield { type: "finish", finishReason: { unified: "stop" }, usage: { inputTokens: {}, outputTokens: {} } };
  }
  return { ...languageModel, doStream: async () => ({ stream: ReadableStream.from(parts()) }) };
}
