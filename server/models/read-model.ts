import { type Deadline, unlessAborted } from "../deadline.js";
import { endingOf } from "./ending.js";
import { StepFault } from "./failure.js";
import type {
  CallOptions,
  ContentPart,
  FinishPart,
  LanguageModel,
  ProviderMetadata,
  StreamPart,
} from "./language-model.js";
import { traitsOf } from "./providers.js";
import { restoreRawCalls } from "./raw-calls.js";
import { splitThinkTags } from "./think-tags.js";

/** Makes one request of the model, and clears the deadline. Resolves only if the answer arrived whole. */
export async function readModel(
  model: LanguageModel,
  options: Omit<CallOptions, "abortSignal">,
  deadline: Deadline,
  onPart: (part: ContentPart) => void,
): Promise<FinishPart> {
  const { signal } = deadline;
  const { mendsCalls, pings } = traitsOf(model);
  const request = { ...withDefaults(options, pings), ...(mendsCalls && { includeRawChunks: true }) };
  const thinking = splitThinkTags(onPart);
  const calls = mendsCalls ? restoreRawCalls(thinking.push) : undefined;
  const response: FinishPart["response"] = {};
  let reader: ReadableStreamDefaultReader<StreamPart> | undefined;
  const cancel = (): void => void reader?.cancel().catch(() => {});
  let finish: FinishPart | undefined;
  try {
    const { stream } = await unlessAborted(model.doStream({ ...request, abortSignal: signal } as never), signal);
    reader = (stream as ReadableStream<StreamPart>).getReader();
    signal.throwIfAborted();
    // This ends a read that is waiting, whether or not the provider heeds the signal.
    signal.addEventListener("abort", cancel);
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const part = next.value;
      if (part.type === "error") throw part.error;
      if (part.type === "finish") finish = part;
      else if (part.type !== "response-metadata") (calls ?? thinking).push(part);
      else Object.assign(response, { id: part.id ?? response.id, modelId: part.modelId ?? response.modelId });
    }
    signal.throwIfAborted();
    // Such a package names a reason for a stream that ended early, which then has no counts either.
    const isMadeUp = mendsCalls && !finish?.finishReason.raw && !finish?.usage?.outputTokens?.total;
    if (!finish || isMadeUp || endingOf(finish) === "broken") {
      throw new StepFault("The model's answer broke off. Try again.", true);
    }
    calls?.end();
    thinking.end();
    return { ...finish, response };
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

function withDefaults(options: Omit<CallOptions, "abortSignal">, defaults: ProviderMetadata | undefined) {
  if (!defaults) return options;
  const given = options.providerOptions;
  const merged = Object.entries(defaults).map(([provider, values]) => [provider, { ...values, ...given?.[provider] }]);
  return { ...options, providerOptions: { ...given, ...Object.fromEntries(merged) } };
}
