import { unlessAborted } from "../deadline.js";
import { StepFault } from "./failure.js";
import type { CallOptions, ContentPart, FinishPart, LanguageModel, StreamPart } from "./language-model.js";

/** Makes one request of the model. Resolves only if its answer arrived whole. */
export async function readModel(
  model: LanguageModel,
  options: CallOptions,
  onPart: (part: ContentPart) => void,
): Promise<FinishPart> {
  const signal = options.abortSignal;
  const { stream } = await unlessAborted(model.doStream(options as never), signal);
  const reader = (stream as ReadableStream<StreamPart>).getReader();
  const cancel = (): void => void reader.cancel().catch(() => {});
  signal.addEventListener("abort", cancel);
  let finish: FinishPart | undefined;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const part = next.value;
      if (part.type === "error") throw part.error;
      if (part.type === "finish") finish = part;
      else onPart(part);
    }
  } finally {
    signal.removeEventListener("abort", cancel);
    cancel();
  }
  signal.throwIfAborted();
  if (!finish || wasBrokenOff(finish)) throw new StepFault("The model's answer broke off. Try again.", true);
  return finish;
}

// Most packages add a finish of their own to a stream that ended early, after its half-written calls.
function wasBrokenOff({ finishReason: { unified, raw } }: FinishPart): boolean {
  return unified === "interrupted" || unified === "error" || (unified === "other" && raw === undefined);
}
