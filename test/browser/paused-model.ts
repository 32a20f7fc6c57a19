import { scriptedModel } from "sidecall/testing";

/** A scripted model that stops until `finish` is called: by default, just before the end of its first call. */
export function pausedModel(script, stopsAt = (part) => part.type === "tool-input-end") {
  const model = scriptedModel(script);
  let finish: (value?: unknown) => void;
  const finished = new Promise((resolve) => (finish = resolve));
  async function doStream(options) {
    const pause = new TransformStream({
      async transform(part, controller) {
        if (stopsAt(part)) await finished;
        controller.enqueue(part);
      },
    });
    return { stream: (await model.doStream(options)).stream.pipeThrough(pause) };
  }
  return { ...model, doStream, finish: () => finish() };
}
