import { createHash } from "node:crypto";
import { create, toBinary } from "@bufbuild/protobuf";
import type { PageChange } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import { SetupSchema, type StepReport } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { LimitReached } from "../access/limiter.js";
import { sleep } from "../clock.js";
import { unlessAborted } from "../deadline.js";
import { discardStep } from "../engine/run.js";
import { finishStep } from "../engine/step.js";
import { endingOf } from "../models/ending.js";
import { failureOf, ModelHung, StepFault } from "../models/failure.js";
import type { FinishPart } from "../models/language-model.js";
import { modelFailureOf } from "../models/model-failure.js";
import { withProviderTools } from "../models/provider-tools.js";
import { traitsOf } from "../models/providers.js";
import { createRota } from "../models/rota.js";
import { checkAnswer } from "./answer.js";
import { type Job, screenOf } from "./job.js";
import { requestModel } from "./model-request.js";
import type { Write } from "./output.js";
import { withFiles } from "./prompt-files.js";
import { Recorder } from "./recorder.js";
import { amend, cutsInForce, keepRemedies, withModel } from "./remedies.js";
import type { StepOutcome, TurnTaker } from "./step-job.js";
import { inputEstimateOf, offersOf, type Plan, pageChangeFor, planStep, requestOf } from "./step-plan.js";

/** The agent's model takes the turn. */
export const modelTurnTaker: TurnTaker = { takeStep };

const fail = (message: string, cause: unknown): StepOutcome => ({ type: "failed", message, cause });

async function takeStep(job: Job): Promise<StepOutcome> {
  const { signal } = job;
  try {
    const plan = await unlessAborted(planStep(job), signal);
    return await withFiles(job, plan.history, plan.cuts.refusedAttachmentIds, (files) => ask(job, { ...plan, files }));
  } catch (error) {
    if (signal.aborted) return { type: "abandoned" };
    const isSafe = error instanceof StepFault || error instanceof LimitReached;
    return fail(isSafe ? error.message : "The assistant could not be set up.", error);
  }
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
      if (error instanceof ModelHung) job.hangs.note(plan.model);
      const now = job.clock.now();
      const failure = failureOf(error, now);
      const turn = rota.after(failure, now);
      await output.commit((change) => {
        discardStep(change);
        change.entry.modelFailure = modelFailureOf(change.state.control.lastStepId, plan.model.modelId, error, now);
      });
      const next = turn ? withModel(job, plan, turn.model) : await amend(job, plan, error, failure.remedy);
      if (!next) return fail(failure.message, error);
      if (next.model !== plan.model) {
        job.report(`${plan.model.modelId} failed, so ${next.model.modelId} takes the step`, error, job.state.id);
      }
      plan = next;
      if (turn?.waitMs) await sleep(job.clock, turn.waitMs, signal);
    }
  }
}

async function attempt(job: Job, plan: Plan): Promise<Write> {
  const { model } = plan;
  const offered = offersOf(job, plan);
  const pageChange = pageChangeFor(plan);
  const options = withProviderTools(requestOf(plan, offered, pageChange), offered, model);
  const toolsJson = JSON.stringify(options.tools ?? []);
  const recorder = new Recorder(job.output, offered, traitsOf(model), screenOf(job));
  const inputEstimate = inputEstimateOf(plan, toolsJson, pageChange);
  const { finish, report } = await requestModel(job, { model, options, inputEstimate }, recorder);
  return endOf(job, plan, { toolsJson, recorder, finish, usage: report, pageChange });
}

interface Answer {
  toolsJson: string;
  recorder: Recorder;
  finish: FinishPart;
  usage: StepReport;
  pageChange: PageChange | undefined;
}

/** Checks the answer's calls, and gives the write that ends the step. */
async function endOf(job: Job, plan: Plan, { toolsJson, recorder, finish, usage, pageChange }: Answer): Promise<Write> {
  const { model, instructions, recap } = plan;
  const { provider, modelId } = model;
  const checked = await checkAnswer(job, plan, recorder, finish);
  const setup = setupOf(instructions, toolsJson);
  return (change) => {
    change.setup = setup;
    const report = { ...usage, setupHash: setup.hash, promptStartId: recap?.endId ?? 0, ...cutsInForce(plan) };
    keepRemedies(change, plan, endingOf(finish) === "filtered" && !recorder.hasBegun);
    const page = { pageChange, manifest: job.state.page?.manifest };
    finishStep(change, { provider, modelId, ...checked(change), report, ...page });
  };
}

export function setupOf(instructions: string, toolsJson: string): { hash: Uint8Array; bytes: Uint8Array } {
  const bytes = toBinary(SetupSchema, create(SetupSchema, { instructions, toolsJson }));
  return { hash: createHash("sha256").update(bytes).digest(), bytes };
}
