import { scriptedModel } from "sidecall/testing";
import { expect } from "vitest";

export const finish = (unified = "stop") => ({ type: "finish", finishReason: { unified, raw: unified } });
export const text = (delta, id = "0") => ({ type: "text-delta", id, delta });
export const call = (toolName, input, toolCallId = "id") => ({ type: "tool-call", toolCallId, toolName, input });

/** A model whose every part the test writes, when it chooses to. */
export function manualModel() {
  const requests = [];
  let taken = 0;
  return {
    specificationVersion: "v4",
    provider: "manual",
    modelId: "manual",
    requests,
    async doStream(options) {
      // As with a real provider, what comes after the reader has gone is lost.
      let isCancelled = false;
      const cancel = () => {
        isCancelled = true;
      };
      const start = (controller) => {
        const write = (...parts) => {
          for (const part of isCancelled ? [] : parts) controller.enqueue(part);
        };
        const end = (...parts) => {
          write(...parts);
          if (!isCancelled) controller.close();
        };
        requests.push({ ...options, write, end });
      };
      return { stream: new ReadableStream({ start, cancel }) };
    },
    /** The model's next request, once it has come. */
    async next() {
      await expect.poll(() => requests.length).toBeGreaterThan(taken);
      return requests[taken++];
    },
  };
}

/** A scripted model that keeps what it was asked. */
export function recordingModel(script, options) {
  const model = scriptedModel(script, options);
  const requests = [];
  const doStream = (request) => {
    requests.push(request);
    return model.doStream(request);
  };
  return { ...model, requests, doStream };
}

/** What the model read of its calls in a request. */
export function resultsIn({ prompt }) {
  return prompt.flatMap(({ role, content }) => (role === "tool" ? content.map(({ output }) => output.value) : []));
}

export function toolsIn({ tools = [] }) {
  return tools.map(({ name }) => name);
}
