// The mock model. Every contender reads the same kind of stream, and only the shape of the parts differs.
import { nowMs } from "../meters.mjs";
import { deltaLength, prose } from "../prose.mjs";
import { answerTo, scriptFrom } from "./script.mjs";

const { promise: released, resolve } = Promise.withResolvers();

/** Ends the answers that stay open. */
export const release = resolve;

/** When each answer began, by its script's id. Delta n is due n intervals later. */
export const startTimes = {};

export function streamAnswer(question, { opening = [], delta, closing = [] }) {
  const script = scriptFrom(question);
  const answer = answerTo(script);
  const start = nowMs();
  startTimes[script.id] = start;
  let sent = 0;

  // A provider does not slow down for a busy server, so a late timer gives all that has fallen due.
  function sendDue(controller) {
    const elapsed = nowMs() - start;
    do {
      controller.enqueue(delta(answer.slice(sent * deltaLength, ++sent * deltaLength)));
    } while (sent < script.deltas && sent * script.intervalMs <= elapsed);
    if (sent < script.deltas) setTimeout(sendDue, Math.ceil(sent * script.intervalMs - elapsed), controller);
    else if (script.staysOpen) released.then(() => finish(controller));
    else finish(controller);
  }

  function finish(controller) {
    for (const part of closing) controller.enqueue(part);
    controller.close();
  }

  return new ReadableStream({
    start(controller) {
      for (const part of opening) controller.enqueue(part);
      sendDue(controller);
    },
  });
}

export const finishPart = {
  type: "finish",
  finishReason: { unified: "stop", raw: "stop" },
  usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
};

const languageModelParts = {
  opening: [
    { type: "stream-start", warnings: [] },
    { type: "text-start", id: "0" },
  ],
  delta: (delta) => ({ type: "text-delta", id: "0", delta }),
  closing: [{ type: "text-end", id: "0" }, finishPart],
};

/** For the AI SDK and for Sidecall. */
export const languageModel = {
  specificationVersion: "v4",
  provider: "mock",
  modelId: "mock",
  supportedUrls: {},
  doStream: async ({ prompt }) => ({ stream: streamAnswer(prompt.at(-1).content[0].text, languageModelParts) }),
};

/** The mock, or with a URL, the real provider package. */
export async function modelAt(baseURL) {
  return baseURL
    ? (await import("@ai-sdk/openai")).createOpenAI({ baseURL, apiKey: "none" }).chat("mock")
    : languageModel;
}

export function callingModel(toolName) {
  const call = { type: "tool-call", toolCallId: "call", toolName, input: "{}" };
  return { ...languageModel, doStream: async () => ({ stream: ReadableStream.from([call, finishPart]) }) };
}

/** Makes these calls, each a name and an input, and then says that it has. */
export function oneStepModel(calls) {
  const parts = calls.map(([toolName, input], index) => ({
    type: "tool-call",
    toolCallId: `call-${index}`,
    toolName,
    input: JSON.stringify(input),
  }));
  const said = [{ type: "text-delta", id: "0", delta: "Started." }];
  return {
    ...languageModel,
    doStream: async ({ prompt }) => ({
      stream: ReadableStream.from([...(prompt.length === 1 ? parts : said), finishPart]),
    }),
  };
}

/** Answers "49" with 49 messages, which makes a long session in few turns. */
export const fillerModel = {
  ...languageModel,
  async doStream({ prompt }) {
    const messages = Array.from({ length: Number(prompt.at(-1).content[0].text) }, (_, index) => [
      { type: "text-start", id: `${index}` },
      { type: "text-delta", id: `${index}`, delta: prose(300, index) },
      { type: "text-end", id: `${index}` },
    ]);
    return { stream: ReadableStream.from([...messages.flat(), finishPart]) };
  },
};
