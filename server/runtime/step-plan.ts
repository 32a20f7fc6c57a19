import type { PageChange, Recap } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import { NoticeCause } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Agent } from "../agents/agent.js";
import { withMemberAliases } from "../agents/member-names.js";
import type { Offer } from "../agents/offer.js";
import { offerTool } from "../agents/offer.js";
import { schemaForModel, shortSchemaNotes } from "../agents/short-schema.js";
import { openToolbox, resolve } from "../agents/toolbox.js";
import { withCacheMarks } from "../models/cache-marks.js";
import { type Cuts, defaultMaxOutputTokens, readAgainName } from "../models/cuts.js";
import { StepFault } from "../models/failure.js";
import { type HistoryItem, tokensIn, tokensOf } from "../models/history.js";
import {
  type CallOptions,
  type FunctionTool,
  type LanguageModel,
  modelsOf,
  type PromptMessage,
} from "../models/language-model.js";
import { type PageFacts, pageChangeOf } from "../models/page-changes.js";
import { buildPrompt } from "../models/prompt.js";
import { toolChoiceOf } from "../models/tool-choice.js";
import { pageParts, summaryParts } from "../models/user-parts.js";
import { stepContextOf } from "./context.js";
import type { Job } from "./job.js";
import { offersInReach } from "./presence.js";
import { filesIn } from "./prompt-files.js";
import { readAgainIn } from "./read-again.js";
import { cutsInForce, type Remedies, storedCutsFor } from "./remedies.js";
import { contextTokensOf, readHistory, shortenToFit } from "./shorten.js";
import { statesForStep } from "./state-tools.js";
import { withinTime } from "./step-time.js";

/** All that one attempt at a step gives the model. */
export interface Plan extends PageFacts {
  agent: Agent;
  model: LanguageModel;
  /** The models that take the step if this one cannot, in order. */
  fallbacks: readonly LanguageModel[];
  /** The agent's `modelOptions` for this step. */
  options: Omit<CallOptions, "prompt" | "tools" | "abortSignal">;
  instructions: string;
  offered: readonly Offer[];
  recap: Recap | undefined;
  /** The items that follow the recap's summary. */
  history: readonly HistoryItem[];
  /** Those that hold before any remedy. */
  cuts: Cuts;
  remedies: Remedies;
  /** The bytes of each attachment that goes in the prompt. */
  files: ReadonlyMap<string, Uint8Array>;
}

const defaultMaxSteps = 20;

export function checkStepsLeft({ state }: Job, { maxSteps = defaultMaxSteps }: Agent): void {
  if (state.control.stepsInRun >= maxSteps) {
    throw new StepFault(`The assistant stopped at its limit of ${maxSteps} steps.`, false, NoticeCause.STEP_LIMIT);
  }
}

/** The plan has no files yet, since those must wait for room. */
export async function planStep(job: Job): Promise<Plan> {
  const { state, agent, context } = job;
  if (!agent)
    throw new StepFault(
      "This conversation's assistant no longer exists. Start a new one.",
      false,
      NoticeCause.AGENT_GONE,
    );
  checkStepsLeft(job, agent);
  const manifest = state.page?.manifest;
  const [[models, modelOptions, instructions, toolbox], { history, hasOlder }] = await Promise.all([
    // Only the app's code: a slow store is not the model's fault, and has a limit of its own.
    withinTime(
      job,
      "The agent's `model`, `modelOptions`, `instructions` or `tools`",
      Promise.all([
        resolve(agent.model, stepContextOf(state)),
        resolve(agent.modelOptions ?? {}, stepContextOf(state)),
        resolve(agent.instructions ?? "", context),
        openToolbox(agent, context, manifest),
      ]),
    ),
    readHistory(job, agent),
  ]);
  // Start-up cannot see tools that depend on the user.
  for (const note of shortSchemaNotes(toolbox.offered)) job.warn?.(note);
  const [model, ...fallbacks] = job.hangs.inOrder(modelsOf(models));
  if (typeof instructions !== "string") throw new TypeError("`instructions` must give a string");
  const cuts = storedCutsFor(state.control, model);
  const { facts, tools } = await statesForStep(job, history, cuts);
  const offered = [...(await offersInReach(job, toolbox.offered)), ...tools.map(offerTool)];
  const page = { unavailable: toolbox.unavailable, context: manifest?.context ?? [], states: facts };
  const plan: Plan = {
    agent,
    model,
    fallbacks,
    options: { ...modelOptions, toolChoice: toolChoiceOf({ ...modelOptions }, offered) },
    instructions,
    offered: offered.filter(({ alias }) => alias !== readAgainName),
    recap: state.recap,
    history,
    cuts,
    remedies: {},
    files: new Map(),
    ...page,
  };
  return shortenToFit(job, plan, hasOlder);
}

/** The most that the prompt is likely to cost. A small PDF may hold hundreds of pages, so it is taken to fill the window. */
export function inputEstimateOf(plan: Plan, toolsJson: string, pageChange: PageChange | undefined): number {
  const cuts = cutsInForce(plan);
  const history = plan.history.filter(({ item }) => item.id >= cuts.omittedEndId);
  const asides = JSON.stringify([...summaryParts(plan.recap), ...pageParts(pageChange)]);
  const tokens = tokensOf(history, cuts) + tokensIn(plan.instructions + toolsJson + asides);
  const hasPdf = filesIn(history, cuts.refusedAttachmentIds).some(
    ({ id, mediaType }) => mediaType === "application/pdf" && !cuts.refusedAttachmentIds.includes(id),
  );
  return Math.ceil(Math.max(tokens, hasPdf ? contextTokensOf(plan.agent) : 0));
}

export function pageChangeFor(plan: Plan): PageChange | undefined {
  return pageChangeOf(plan.history, cutsInForce(plan), plan);
}

/** The agent's offers, and the tool that reads what the prompt lacks once it lacks something. */
export function offersOf(job: Job, plan: Plan): readonly Offer[] {
  const { excerptEndId, longestText, omittedEndId } = cutsInForce(plan);
  const lacksText = excerptEndId || longestText || omittedEndId || plan.recap?.endId;
  return lacksText ? [...plan.offered, offerTool(readAgainIn(job))] : plan.offered;
}

export function requestOf(
  plan: Plan,
  offered: readonly Offer[],
  pageChange: PageChange | undefined,
): Omit<CallOptions, "abortSignal"> {
  const { model, options } = plan;
  const { provider, modelId, specificationVersion: spec } = model;
  const cuts = cutsInForce(plan);
  const files = { data: plan.files, spec };
  const prompt = buildPrompt({ ...plan, provider, modelId, cuts, files, pageChange });
  return {
    maxOutputTokens: cuts.omitsOutputLimit ? undefined : defaultMaxOutputTokens,
    ...options,
    prompt: withCacheMarks(prompt, model, options),
    tools: functionTools(offered, prompt),
  };
}

function functionTools(offered: readonly Offer[], prompt: PromptMessage[]): FunctionTool[] | undefined {
  // Left to itself, OpenAI turns strict and fills in every optional field.
  const tool = (name: string, description: string, inputSchema: FunctionTool["inputSchema"]): FunctionTool => ({
    type: "function",
    name,
    description,
    inputSchema,
    strict: false,
  });
  if (offered.length > 0)
    return offered.map((offer) => tool(offer.alias, offer.description, withMemberAliases(schemaForModel(offer))));
  // Bedrock refuses a history with calls in it unless there is some tool.
  if (!prompt.some((message) => message.role === "tool")) return undefined;
  return [tool("no_tools", "No tools are available now. Never call this.", { type: "object", properties: {} })];
}
