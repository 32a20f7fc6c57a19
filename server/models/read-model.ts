import { type Deadline, unlessAborted } from "../deadline.js";
import { StepFault } from "./failure.js";
import type { CallOptions, ContentPart, FinishPart, LanguageModel, StreamPart } from "./language-model.js";

/** Makes one request of the model, and clears the deadline. Resolves only if the answer arrived whole. */
export async function readModel(
  model: LanguageModel,
  options: Omit<CallOptions, "abortSignal">,
  deadline: Deadline,
  onPart: (part: ContentPart) => void,
): Promise<FinishPart> {
  const { signal } = deadline;
  let reader: ReadableStreamDefaultReader<StreamPart> | undefined;
  const cancel = (): void => void reader?.cancel().catch(() => {});
  let finish: FinishPart | undefined;
  try {
    const { stream } = await unlessAborted(model.doStream({ ...options, abortSignal: signal } as never), signal);
    reader = (stream as ReadableStream<StreamPart>).getReader();
    signal.throwIfAborted();
    // This ends a read that is waiting, whether or not the provider heeds the signal.
    signal.addEventListener("abort", cancel);
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const part = next.value;
      if (part.type === "error") throw part.error;
      if (part.type === "finish") finish = part;
      else onPart(part);
    }
    signal.throwIfAborted();
    if (!finish || wasBrokenOff(finish)) throw new StepFault("The model's answer broke off. Try again.", true);
    return finish;
  } catch (error) {
    // A provider that heeds the signal throws an error of its own.
    const cause = signal.aborted ? signal.reason : error;
    // Ends the provider's request, if it is still open.
    deadline.abort();
    throw cause;
  } finally {
    signal.removeEventListener("abort", cancel);
    cancel();
    deadline.clear();
  }
}

// Most packages add a finish of their own to a stream that ended early, after its half-written calls.
function wasBrokenOff({ finishReason: { unified, raw } }: FinishPart): boolean {
  return unified === "interrupted" || unified === "error" || (unified === "other" && raw === undefined);
}
