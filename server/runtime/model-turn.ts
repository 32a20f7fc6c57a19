import { createHash } from "node:crypto";
import { getHeapStatistics } from "node:v8";
import { create, toBinary } from "@bufbuild/protobuf";
import { SetupSchema, StepReportSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { NoticeKind } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { LimitReached } from "../access/limiter.js";
import { Budget, type Hold } from "../budget.js";
import { sleep } from "../clock.js";
import { unlessAborted } from "../deadline.js";
import { addNotice, discardStep } from "../engine/run.js";
import { finishStep } from "../engine/step.js";
import { bytesInToken, forgetModelRequest, noteModelRequest, reportUnnoted } from "../engine/usage.js";
import { failureOf, StepFault } from "../models/failure.js";
import type { FinishPart } from "../models/language-model.js";
import { traitsOf } from "../models/providers.js";
import { createRota } from "../models/rota.js";
import { lengthOf } from "../sizes.js";
import { waitForTurn } from "../turns.js";
import { judgeAnswer } from "./answer.js";
import type { Job } from "./job.js";
import type { Write } from "./output.js";
import { Recorder } from "./recorder.js";
import type { StepOutcome, TurnTaker } from "./step-job.js";
import { amend, filesIn, inputEstimateOf, loadFiles, type Plan, planStep, requestOf } from "./step-plan.js";
import { streamModel } from "./stream-model.js";

const defaultMaxOutputTokens = 8_192;

/** A prompt of up to this size does not wait for room, however many there are. */
const smallPromptBytes = 1024 * 1024;

/**
 * Large prompts, for as long as their requests last. A provider's package keeps a file in base64 and again in the
 * request's body, and so takes several times its size. One for the process, as the heap is.
 */
const prompts = new Budget(Math.min(getHeapStatistics().heap_size_limit / 16, 2 ** 28), limits.messageAttachmentBytes);

/** The agent's model takes the turn. */
export const modelTurnTaker: TurnTaker = { takeStep };

const fail = (message: string, cause: unknown): StepOutcome => ({ type: "failed", message, cause });

async function takeStep(job: Job): Promise<StepOutcome> {
  const { signal, store, state } = job;
  let plan: Plan;
  let room: Hold | undefined;
  try {
    plan = await unlessAborted(planStep(job), signal);
    const files = filesIn(plan.history, plan.refusedAttachmentIds);
    const bytes = files.reduce((sum, { size }) => sum + size, lengthOf(plan.history));
    if (bytes > smallPromptBytes) room = await prompts.take(job.context.user, bytes, signal);
    plan = { ...plan, files: await loadFiles(store, state.id, files) };
    if (room) await waitForTurn(job.context.user);
  } catch (error) {
    room?.release();
    if (signal.aborted) return { type: "abandoned" };
    return fail(error instanceof StepFault ? error.message : "The assistant could not be set up.", error);
  }
  return ask(job, plan).finally(room?.release);
}

/** Asks the model for the run's next step, trying again for as long as that may help. */
async function ask(job: Job, first: Plan): Promise<StepOutcome> {
  const { signal, output } = job;
  let plan = first;
  // The session has been deleted since the lease was granted, and this server has yet to hear of it.
  if (plan.history.length === 0) return { type: "abandoned" };
  const rota = createRota([plan.model, ...plan.fallbacks]);
  for (;;) {
    try {
      return { type: "answered", finish: await attempt(job, plan) };
    } catch (error) {
      if (signal.aborted) return { type: "abandoned" };
      if (error instanceof LimitReached) return fail(error.message, error);
      const now = job.clock.now();
      const failure = failureOf(error, now);
      const turn = rota.after(failure, now);
      const next = turn ? { ...plan, model: turn.model } : amend(plan, failure.remedy);
      if (!next) return fail(failure.message, error);
      if (next.model !== plan.model) {
        job.report(`${plan.model.modelId} failed, so ${next.model.modelId} takes the step`, error, job.state.id);
      }
      plan = next;
      await output.commit(discardStep);
      if (turn?.waitMs) await sleep(job.clock, turn.waitMs, signal);
    }
  }
}

async function attempt(job: Job, plan: Plan): Promise<Write> {
  const { model } = plan;
  const options = { maxOutputTokens: defaultMaxOutputTokens, ...plan.options, ...requestOf(plan) };
  const toolsJson = JSON.stringify(options.tools ?? []);
  const inputEstimate = inputEstimateOf(plan, toolsJson);
  const estimate = inputEstimate + (options.maxOutputTokens ?? defaultMaxOutputTokens);
  // A step that is stopped or breaks off never says what it used, so its estimate stands.
  const adjust = await job.limiter.take("tokensPerDay", job.state.identity ?? job.context.user, estimate);
  job.signal.throwIfAborted();
  const { provider, modelId } = model;
  const stepId = job.state.control.lastStepId;
  const request = create(StepReportSchema, { stepId, provider, modelId, inputTokens: inputEstimate, estimated: true });
  job.output.defer(
    (change) => noteModelRequest(change, request),
    (change) => reportUnnoted(change, request),
  );
  const recorder = new Recorder(job.output, plan.offered, traitsOf(model));
  let finish: FinishPart;
  try {
    finish = await streamModel(job, model, options, recorder);
  } catch (error) {
    // A provider that refuses, or cannot be reached, charges nothing.
    if (!job.signal.aborted && !(error instanceof StepFault) && recorder.blocks.length === 0) {
      job.output.defer(forgetModelRequest);
      await adjust(-estimate);
    }
    throw error;
  }
  const usage = usageOf(finish, inputEstimate, Math.ceil(recorder.length / bytesInToken));
  // The next step must find the room that this one did not use.
  await adjust(usage.inputTokens + usage.outputTokens - estimate);
  return endOf(job, plan, { toolsJson, recorder, finish, usage });
}

interface Answer {
  toolsJson: string;
  recorder: Recorder;
  finish: FinishPart;
  usage: ReturnType<typeof usageOf>;
}

/** Checks the answer's calls, and gives the write that ends the step. */
async function endOf(job: Job, plan: Plan, { toolsJson, recorder, finish, usage }: Answer): Promise<Write> {
  const { model, instructions, history, metadataStartId, refusedAttachmentIds, refusedFiles } = plan;
  const { provider, modelId } = model;
  const judged = await judgeAnswer(job, plan, recorder, finish);
  const bytes = toBinary(SetupSchema, create(SetupSchema, { instructions, toolsJson }));
  const hash = createHash("sha256").update(bytes).digest();
  return (change) => {
    const starts = { promptStartId: history[0]?.item.id ?? 0, metadataStartId, refusedAttachmentIds };
    change.setup = { hash, bytes };
    const report = create(StepReportSchema, {
      stepId: change.state.control.lastStepId,
      provider,
      modelId,
      setupHash: hash,
      ...starts,
      ...usage,
    });
    change.setControl(starts);
    if (refusedFiles.length > 0) {
      const text = `The model cannot read ${refusedFiles.join(", ")}, so it answered without.`;
      addNotice(change, { kind: NoticeKind.ATTACHMENT_UNREAD, text });
    }
    finishStep(change, { provider, modelId, ...judged(change), report, manifest: job.state.page?.manifest });
  };
}

/** The provider's counts, with an estimate in place of each that it did not give. */
function usageOf({ usage }: FinishPart, inputEstimate: number, outputEstimate: number) {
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
