import type { CallOptions, FinishPart, LanguageModel, Warning } from "../models/language-model.js";
import { readModel } from "../models/read-model.js";
import type { Job } from "./job.js";
import type { Recorder } from "./recorder.js";
import { deadlineOf } from "./step-time.js";

export type AnswerReader = Pick<Recorder, "record" | "length" | "hasBegun">;

/** How long pings alone keep a step alive, since a provider may send them for an answer that never comes. */
const longestPingingMs = 15 * 60_000;

/** Makes one request, and records its answer for as long as that shows signs of life. */
export async function streamModel(
  job: Job,
  model: LanguageModel,
  options: Omit<CallOptions, "abortSignal">,
  recorder: AnswerReader,
  purpose?: string,
): Promise<FinishPart & { firstTokenMs?: number }> {
  const { state, signal, observer, clock } = job;
  const startTime = clock.elapsed();
  let firstTokenMs: number | undefined;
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
        if (firstTokenMs !== undefined) return;
        // At least 1, since 0 is stored as "not measured".
        firstTokenMs = Math.max(1, Math.round(clock.elapsed() - startTime));
        onFirstOutput?.();
      }
    });
  };
  const finish = await (observer ? observer.modelRequest({ state, model, options, purpose, signal }, send) : send());
  return { ...finish, firstTokenMs };
}

function textOf({ type, feature, setting, details, message }: Warning): string {
  const subject = feature ?? setting;
  const text = [subject && `${type} ${subject}.`, details, message].filter(Boolean).join(" ");
  // Some go on to quote a part of the prompt, as JSON.
  return text.replace(/\{".*/s, "…").slice(0, 300);
}
