import type { CallOptions, FinishPart, LanguageModel, Warning } from "../models/language-model.js";
import { readModel } from "../models/read-model.js";
import type { Job } from "./job.js";
import type { Recorder } from "./recorder.js";
import { deadlineOf } from "./step-time.js";

export type AnswerReader = Pick<Recorder, "record" | "length" | "hasBegun">;

/** How long pings alone keep a step alive, since a provider may send them for an answer that never comes. */
const longestPingingMs = 15 * 60_000;

/** Makes one request, and records its answer for as long as that shows signs of life. */
export function streamModel(
  job: Job,
  model: LanguageModel,
  options: Omit<CallOptions, "abortSignal">,
  recorder: AnswerReader,
  purpose?: string,
): Promise<FinishPart> {
  const { state, signal, observer, clock } = job;
  const send = (onFirstOutput?: () => void): Promise<FinishPart> => {
    const deadline = deadlineOf(job);
    let pingingSince: number | undefined;
    return readModel(model, options, deadline, (part) => {
      if (part.type === "stream-start") {
        for (const warning of part.warnings ?? []) job.warn?.(`${model.provider} ${model.modelId}: ${textOf(warning)}`);
      } else if (part.type === "ping") {
        pingingSince ??= clock.now();
        if (clock.now() - pingingSince < longestPingingMs) deadline.extend();
      } else if (recorder.record(part)) {
        pingingSince = undefined;
        deadline.extend();
        onFirstOutput?.();
        onFirstOutput = undefined;
      }
    });
  };
  return observer ? observer.modelRequest({ state, model, options, purpose, signal }, send) : send();
}

function textOf({ type, feature, setting, details, message }: Warning): string {
  const subject = feature ?? setting;
  const text = [subject && `${type} ${subject}.`, details, message].filter(Boolean).join(" ");
  // Some go on to quote a part of the prompt, as JSON.
  return text.replace(/\{".*/s, "…").slice(0, 300);
}
