import { createHash } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { create, toBinary } from "@bufbuild/protobuf";
import { SetupSchema, StepReportSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { toolAlias } from "../../sdk/contract/names.js";
import type { Agent } from "../agents/agent.js";
import { judge } from "../agents/judge.js";
import { openToolbox, resolve, type Toolbox } from "../agents/toolbox.js";
import { discardStep, failRun } from "../engine/run.js";
import { finishStep, type Verdict } from "../engine/step.js";
import { stringifyJson } from "../json.js";
import { failureOf, StepFault } from "../models/failure.js";
import { fitHistory, type HistoryItem, historyOf, tokensOf } from "../models/history.js";
import { checkModel, type FunctionTool, type LanguageModel, type PromptMessage } from "../models/language-model.js";
import { buildPrompt } from "../models/prompt.js";
import { readModel, unlessAborted } from "../models/read-model.js";
import { type Job, reportFor, withDeadline } from "./job.js";
import { type Block, createRecorder } from "./recorder.js";

interface Plan {
  agent: Agent;
  model: LanguageModel;
  instructions: string;
  toolbox: Toolbox;
  history: readonly HistoryItem[];
  metadataStartId: number;
}

const defaults = { maxSteps: 20, contextTokens: 100_000, modelTimeoutMs: 180_000 };
const maxRetries = 2;
const longestRetryMs = 30_000;

const cutNotices: Record<string, string> = {
  length: "The answer reached the model's length limit.",
  "content-filter": "The model's provider stopped the answer with its content filter.",
};

/** Asks the model for the run's next step, trying again for as long as that may help. */
export async function runStep(job: Job): Promise<void> {
  const { state, signal, output, report } = job;
  const fail = (message: string, cause: unknown): Promise<void> => {
    const errorId = report(message, cause, state.id);
    return output.commit((change) => failRun(change, message, errorId));
  };
  let plan: Plan;
  try {
    plan = await withinTime(job, () => planStep(job));
  } catch (error) {
    if (signal.aborted) return;
    return fail(error instanceof StepFault ? error.message : "The assistant could not be set up.", error);
  }
  for (let retries = 0; ; ) {
    try {
      return await attempt(job, plan);
    } catch (error) {
      if (signal.aborted) return;
      const { message, remedy, retryAfterMs = 500 * 2 ** retries } = failureOf(error);
      const waits = remedy === "retry" && retries++ < maxRetries && retryAfterMs <= longestRetryMs;
      const next = waits ? plan : amend(plan, remedy);
      if (!next) return fail(message, error);
      plan = next;
      await output.commit(discardStep);
      if (waits) await delay(retryAfterMs, undefined, { signal });
    }
  }
}

async function planStep({ state, agent, context, journal }: Job): Promise<Plan> {
  if (!agent) throw new StepFault("This conversation's assistant no longer exists. Start a new one.", false);
  const { maxSteps = defaults.maxSteps, contextTokens = defaults.contextTokens } = agent;
  const { stepsInRun, promptStartId, metadataStartId, lastItemId } = state.control;
  if (stepsInRun >= maxSteps) throw new StepFault(`The assistant stopped at its limit of ${maxSteps} steps.`, false);
  const [model, instructions, toolbox, stored] = await Promise.all([
    resolve(agent.model, context),
    resolve(agent.instructions ?? "", context),
    openToolbox(agent, context, state.page?.manifest),
    // If the lease is already lost, the store may hold a later step's answer.
    journal.finishedItems(state.id, { from: promptStartId, before: lastItemId + 1 }),
  ]);
  checkModel(model);
  const history = fitHistory(historyOf(stored), contextTokens);
  return { agent, model, instructions, toolbox, history, metadataStartId };
}

/** A plan with less in it for the provider to object to, or undefined if there is nothing left to take out. */
function amend(plan: Plan, remedy: string | undefined): Plan | undefined {
  const { history, metadataStartId } = plan;
  if (remedy === "trim") {
    const shorter = fitHistory(history, tokensOf(history) * 0.7);
    return shorter.length < history.length ? { ...plan, history: shorter } : undefined;
  }
  // Signatures are bound to the tools of their day, stored references expire, and one model behind a gateway may
  // refuse another's reasoning. Each would fail every later step.
  const last = history.findLast(
    ({ item, details }) => details?.providerMetadataJson || item.content.case === "reasoning",
  );
  if (remedy !== "strip" || !last || last.item.id < metadataStartId) return undefined;
  return { ...plan, metadataStartId: last.item.id + 1 };
}

async function attempt(job: Job, plan: Plan): Promise<void> {
  const { agent, model, instructions, toolbox, history, metadataStartId } = plan;
  const { provider, modelId } = model;
  const prompt = buildPrompt({ instructions, history, provider, metadataStartId, unavailable: toolbox.unavailable });
  const tools = functionTools(toolbox, prompt);
  const { blocks, record } = createRecorder(job.output, toolbox.offered);
  const { finishReason, usage } = await withinTime(job, (abortSignal, extend) =>
    readModel(model, { ...agent.modelOptions, prompt, tools, abortSignal }, (part) => {
      if (record(part)) extend();
    }),
  );
  const cut = cutNotices[finishReason.unified];
  // The last call of an answer that was cut is not trusted even if it parses: some packages complete it.
  const verdicts = await withinTime(job, () =>
    Promise.all(blocks.map((block) => verdictOn(job, toolbox, block, Boolean(cut) && block === blocks.at(-1)))),
  );
  const bytes = toBinary(SetupSchema, create(SetupSchema, { instructions, toolsJson: JSON.stringify(tools ?? []) }));
  const hash = createHash("sha256").update(bytes).digest();
  await job.output.commit((change, extras) => {
    const starts = { promptStartId: history[0]?.item.id ?? 0, metadataStartId };
    extras.setup = { hash, bytes };
    change.entry.step = create(StepReportSchema, {
      stepId: change.state.control.lastStepId,
      provider,
      modelId,
      setupHash: hash,
      ...starts,
      inputTokens: tokenCount(usage?.inputTokens?.total),
      outputTokens: tokenCount(usage?.outputTokens?.total),
    });
    change.setControl(starts);
    const parts = blocks.map(({ itemId, kind, id, metadata }, index) => ({
      itemId,
      providerMetadataJson: stringifyJson(metadata),
      providerCallId: kind === "call" ? (id ?? "") : "",
      verdict: verdicts[index],
    }));
    finishStep(change, { provider, parts, cut });
  });
}

async function verdictOn(job: Job, toolbox: Toolbox, block: Block, wasCut: boolean): Promise<Verdict | undefined> {
  const { kind, offer, input, toolName = "" } = block;
  if (kind !== "call") return undefined;
  if (wasCut || input === undefined) return { error: "The call was cut off before its end, so it did not run." };
  if (!offer) {
    const reason = toolbox.unavailable.get(toolAlias(toolName));
    return { error: reason ? `The tool is unavailable: ${reason}` : "There is no such tool here." };
  }
  try {
    return await judge(offer, input, job.context.user);
  } catch (error) {
    const errorId = reportFor(job, offer.tool?.effect === "sensitive")(
      `A schema or approval rule of ${offer.alias} threw`,
      error,
    );
    return { error: `The call could not be checked, so it did not run (error ${errorId}).` };
  }
}

function functionTools({ offered }: Toolbox, prompt: PromptMessage[]): FunctionTool[] | undefined {
  // Left to itself, OpenAI turns strict and fills in every optional field.
  const tool = (name: string, description: string, inputSchema: FunctionTool["inputSchema"]): FunctionTool => ({
    type: "function",
    name,
    description,
    inputSchema,
    strict: false,
  });
  if (offered.length > 0) return offered.map((offer) => tool(offer.alias, offer.description, offer.portable));
  // Bedrock refuses a history with calls in it unless there is some tool.
  if (!prompt.some((message) => message.role === "tool")) return undefined;
  return [tool("no_tools", "No tools are available now. Never call this.", { type: "object", properties: {} })];
}

/** Gives up on work that stays silent for too long, whether it is the model's or the app's. */
async function withinTime<Result>(
  { agent, signal }: Job,
  work: (signal: AbortSignal, extend: () => void) => Promise<Result>,
): Promise<Result> {
  const ms = agent?.modelTimeoutMs ?? defaults.modelTimeoutMs;
  const deadline = withDeadline(signal, ms, () => new StepFault("The model took too long to answer. Try again.", true));
  try {
    return await unlessAborted(work(deadline.signal, deadline.extend), deadline.signal);
  } catch (error) {
    // Ends the provider's request, if it is still open.
    deadline.abort();
    throw error;
  } finally {
    deadline.clear();
  }
}

function tokenCount(reported: number | undefined): number {
  return (reported ?? 0) >>> 0;
}
