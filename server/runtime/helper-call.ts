import { resolve } from "../agents/toolbox.js";
import type { Change } from "../engine/change.js";
import { finishHelperCall } from "../engine/step.js";
import { giveUpModelRequest } from "../engine/usage.js";
import { StepFault } from "../models/failure.js";
import { tokensIn } from "../models/history.js";
import {
  type CallOptions,
  type ContentPart,
  type LanguageModel,
  modelsOf,
  type PromptMessage,
  type UserPart,
} from "../models/language-model.js";
import type { Job } from "./job.js";
import { requestModel } from "./model-request.js";
import { withinTime } from "./step-time.js";

export interface HelperCall {
  /** Names the call in usage and telemetry, as in "summary". */
  purpose: string;
  model: LanguageModel;
  instructions: string;
  text: string;
  files?: UserPart[];
  /** The agent's, if the model is one of its own. They may hold its credentials, or forbid the provider to keep a prompt. */
  options?: Pick<CallOptions, "headers" | "providerOptions">;
  maxOutputTokens: number;
  /** Stores what comes of the answer, in the same entry as its usage. */
  keep?(change: Change, answer: string): void;
}

/** In characters, so that a model which ignores its limit is still stopped. */
const longestToken = 32;

/** Undefined if the agent has none. */
export async function helperModelOf(job: Job): Promise<LanguageModel | undefined> {
  const given = job.agent?.helperModel;
  return given && modelsOf(await withinTime(job, "The agent's `helperModel`", resolve(given, job.context)))[0];
}

/**
 * Asks a model once for a text that is no part of the timeline, and resolves once its usage is stored. The job must
 * have no other request under way. Rejects with the provider's error, with LimitReached, or when the job is over.
 */
export async function askHelper(job: Job, call: HelperCall): Promise<string> {
  const { purpose, model, instructions, text, files = [], maxOutputTokens, keep } = call;
  const { headers, providerOptions } = call.options ?? {};
  const prompt: PromptMessage[] = [
    { role: "system", content: instructions },
    { role: "user", content: [...files, { type: "text", text: text.toWellFormed() }] },
  ];
  let answer = "";
  const reader = {
    length: 0,
    hasBegun: false,
    record(part: ContentPart): boolean {
      if (part.type === "text-withdrawn") answer = "";
      if (!("delta" in part) || !part.delta) return false;
      // The request is noted with its first output, as a step's is.
      if (!reader.hasBegun) void job.output.flushDeferred();
      reader.hasBegun = true;
      reader.length += part.delta.length;
      if (reader.length > maxOutputTokens * longestToken) throw new StepFault("The model wrote too much.", false);
      if (part.type === "text-delta") answer += part.delta;
      return true;
    },
  };
  try {
    const inputEstimate = Math.ceil(tokensIn(instructions + text));
    const request = { model, purpose, options: { prompt, maxOutputTokens, headers, providerOptions }, inputEstimate };
    const { report } = await requestModel(job, request, reader);
    answer = answer.trim().toWellFormed();
    await job.output.commit((change) => {
      finishHelperCall(change, report);
      keep?.(change, answer);
    });
  } catch (error) {
    await job.output.commit(giveUpModelRequest);
    throw error;
  }
  job.signal.throwIfAborted();
  return answer;
}
