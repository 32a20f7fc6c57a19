import { create } from "@bufbuild/protobuf";
import { StepReportSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { bytesInToken, forgetModelRequest, noteModelRequest, reportUnnoted } from "../engine/usage.js";
import { defaultMaxOutputTokens } from "../models/cuts.js";
import { StepFault } from "../models/failure.js";
import type { CallOptions, FinishPart, LanguageModel } from "../models/language-model.js";
import { waitForTurn } from "../turns.js";
import type { Job } from "./job.js";
import { type AnswerReader, streamModel } from "./stream-model.js";

interface Request {
  model: LanguageModel;
  options: Omit<CallOptions, "abortSignal">;
  inputEstimate: number;
  /** Set for a helper call. */
  purpose?: string;
}

/** About a megabyte of text. */
const heavyTokens = 350_000;

/** Makes one request of a model: charged to the user's limits, noted in the session, timed and traced. */
export function requestModel(job: Job, { model, options, inputEstimate, purpose }: Request, reader: AnswerReader) {
  const { provider, modelId } = model;
  const { maxOutputTokens, prompt } = options;
  const request = {
    provider,
    modelId,
    purpose,
    inputEstimate,
    maxOutputTokens,
    isHeavy: isHeavy(prompt, inputEstimate),
  };
  return meterRequest(job, request, reader, () => streamModel(job, model, options, reader, purpose));
}

interface MeteredRequest
  extends Pick<Request, "inputEstimate" | "purpose">,
    Pick<LanguageModel, "provider" | "modelId"> {
  maxOutputTokens?: number;
  isHeavy: boolean;
}

/** Charges what `send` uses to the user's limits, and notes it in the session. */
export async function meterRequest<Finish extends Pick<FinishPart, "usage"> & { firstTokenMs?: number }>(
  job: Job,
  request: MeteredRequest,
  reader: AnswerReader,
  send: () => Promise<Finish>,
) {
  const { state, signal } = job;
  const { provider, modelId, purpose, inputEstimate, maxOutputTokens = defaultMaxOutputTokens } = request;
  const estimate = inputEstimate + maxOutputTokens;
  // A request that is stopped or breaks off never says what it used, so its estimate stands.
  const adjust = await job.limiter.take("tokensPerDay", state.identity ?? job.context.user, estimate);
  // Last of all, so that the turn covers the provider's package, which encodes its whole request in one go.
  if (request.isHeavy) await waitForTurn(job.context.user);
  signal.throwIfAborted();
  const about = { stepId: state.control.lastStepId, provider, modelId, purpose };
  const noted = create(StepReportSchema, { ...about, inputTokens: inputEstimate, estimated: true });
  job.output.defer(
    (change) => noteModelRequest(change, noted),
    (change) => reportUnnoted(change, noted),
  );
  let finish: Finish;
  try {
    finish = await send();
  } catch (error) {
    // A provider that refuses, or cannot be reached, charges nothing.
    if (!signal.aborted && !(error instanceof StepFault) && !reader.hasBegun) {
      job.output.defer(forgetModelRequest);
      await adjust(-estimate);
    }
    throw error;
  }
  const usage = tokenCountsOf(finish, inputEstimate, Math.ceil(reader.length / bytesInToken));
  // The next request must find the room that this one did not use.
  await adjust(usage.inputTokens + usage.outputTokens - estimate);
  return { finish, report: create(StepReportSchema, { ...about, ...usage, firstTokenMs: finish.firstTokenMs }) };
}

function isHeavy(prompt: CallOptions["prompt"], tokens: number): boolean {
  const hasFile = prompt.some(({ content }) => Array.isArray(content) && content.some(({ type }) => type === "file"));
  return hasFile || tokens > heavyTokens;
}

/** The provider's counts, with an estimate in place of each that it did not give. */
function tokenCountsOf({ usage }: Pick<FinishPart, "usage">, inputEstimate: number, outputEstimate: number) {
  const count = (reported = 0): number => reported >>> 0;
  const [input, output] = [count(usage?.inputTokens?.total), count(usage?.outputTokens?.total)];
  return {
    inputTokens: input || inputEstimate,
    cachedInputTokens: count(usage?.inputTokens?.cacheRead),
    cacheWriteInputTokens: count(usage?.inputTokens?.cacheWrite),
    outputTokens: output || outputEstimate,
    estimated: input === 0 || (output === 0 && outputEstimate > 0),
  };
}
