import type { StoredItem } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Attachment } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import type { Agent } from "../agents/agent.js";
import type { Offer } from "../agents/offer.js";
import { openToolbox, resolve } from "../agents/toolbox.js";
import { StepFault, turnTooLong } from "../models/failure.js";
import { attachmentsOf, fitHistory, type HistoryItem, historyOf, tokensIn, tokensOf } from "../models/history.js";
import {
  type CallOptions,
  type FunctionTool,
  type LanguageModel,
  modelsOf,
  type PromptMessage,
} from "../models/language-model.js";
import { buildPrompt } from "../models/prompt.js";
import { toolChoiceOf } from "../models/tool-choice.js";
import { type PageFacts, pageParts } from "../models/user-parts.js";
import type { Store } from "../store/store.js";
import { stepContextOf } from "./context.js";
import type { Job } from "./job.js";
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
  history: readonly HistoryItem[];
  metadataStartId: number;
  refusedAttachmentIds: string[];
  /** The bytes of each attachment that goes in the prompt. */
  files: ReadonlyMap<string, Uint8Array>;
  /** The names of those that the provider has refused in this step. */
  refusedFiles: string[];
}

const defaults = { maxSteps: 20, contextTokens: 100_000 };
/** More than any model takes. A turn is never trimmed, so only this bounds what it holds in memory. */
const longestTurnTokens = 5_000_000;

/** The plan has no files yet, since those must wait for room. */
export async function planStep(job: Job): Promise<Plan> {
  const { state, agent, context } = job;
  if (!agent) throw new StepFault("This conversation's assistant no longer exists. Start a new one.", false);
  const { maxSteps = defaults.maxSteps, contextTokens = defaults.contextTokens } = agent;
  const { stepsInRun, metadataStartId, refusedAttachmentIds } = state.control;
  if (stepsInRun >= maxSteps) throw new StepFault(`The assistant stopped at its limit of ${maxSteps} steps.`, false);
  const manifest = state.page?.manifest;
  const [[models, modelOptions, instructions, toolbox], history] = await Promise.all([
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
    recentHistory(job, contextTokens),
  ]);
  const [model, ...fallbacks] = modelsOf(models);
  if (typeof instructions !== "string") throw new TypeError("`instructions` must give a string");
  const page = { unavailable: toolbox.unavailable, context: manifest?.context ?? [] };
  return {
    agent,
    model,
    fallbacks,
    options: { ...modelOptions, toolChoice: toolChoiceOf({ ...modelOptions }, toolbox.offered) },
    instructions,
    offered: toolbox.offered,
    history,
    metadataStartId,
    refusedAttachmentIds,
    files: new Map(),
    refusedFiles: [],
    ...page,
  };
}

/** Reads back only as far as the model's window reaches, or the last turn if that is longer. */
async function recentHistory({ journal, state }: Job, contextTokens: number): Promise<readonly HistoryItem[]> {
  let stored: StoredItem[] = [];
  let tokens = 0;
  for await (const page of journal.pages(state, state.control.promptStartId)) {
    const read = historyOf(page);
    const isRead = new Set<unknown>(read);
    stored = [...page.filter((each) => isRead.has(each)), ...stored];
    tokens += tokensOf(read);
    if (tokens > contextTokens && stored[0]?.item?.turnId !== stored.at(-1)?.item?.turnId) break;
    if (tokens > Math.max(2 * contextTokens, longestTurnTokens)) throw new StepFault(turnTooLong, false);
  }
  return fitHistory(historyOf(stored), contextTokens);
}

/** The attachments whose bytes go in the prompt. If they do not all fit, the older ones are left out. */
export function filesIn(history: readonly HistoryItem[], refusedAttachmentIds: readonly string[]): Attachment[] {
  const files = new Map<string, Attachment>();
  let room: number = limits.messageAttachmentBytes;
  for (const file of history.toReversed().flatMap(({ item }) => attachmentsOf(item))) {
    if (file.size > room || files.has(file.id) || refusedAttachmentIds.includes(file.id)) continue;
    room -= file.size;
    files.set(file.id, file);
  }
  return [...files.values()];
}

export async function loadFiles(store: Store, sessionId: string, attachments: readonly Attachment[]) {
  const files = new Map<string, Uint8Array>();
  for (const { id } of attachments) {
    const data = await store.readAttachment(sessionId, id);
    if (data) files.set(id, data);
  }
  return files;
}

/** The images and PDFs of these items that go in the prompt. Every model takes text. */
function binariesIn({ files }: Plan, items: readonly HistoryItem[]): Attachment[] {
  return items
    .flatMap(({ item }) => attachmentsOf(item))
    .filter(({ id, mediaType }) => mediaType !== "text/plain" && files.has(id));
}

/** The most that the prompt is likely to cost. A small PDF may hold hundreds of pages, so it is taken to fill the window. */
export function inputEstimateOf(plan: Plan, toolsJson: string): number {
  const tokens = tokensOf(plan.history) + tokensIn(plan.instructions + toolsJson + JSON.stringify(pageParts(plan)));
  const hasPdf = binariesIn(plan, plan.history).some(isPdf);
  return Math.ceil(Math.max(tokens, hasPdf ? (plan.agent.contextTokens ?? defaults.contextTokens) : 0));
}

function isPdf({ mediaType }: Attachment): boolean {
  return mediaType === "application/pdf";
}

/** A plan with less in it for the provider to object to, or undefined if there is nothing left to take out. */
export function amend(plan: Plan, remedy: string | undefined): Plan | undefined {
  const { history } = plan;
  if (remedy === "trim") {
    const shorter = fitHistory(history, tokensOf(history) * 0.7);
    return shorter.length < history.length ? { ...plan, history: shorter } : undefined;
  }
  if (remedy !== "strip") return undefined;
  // A file that no step has read yet is the likeliest cause.
  const unread = history.slice(history.findLastIndex(({ item }) => item.stepId > 0) + 1);
  const suspects = binariesIn(plan, unread);
  return (
    // More models take images than PDFs.
    withoutFiles(plan, suspects.filter(isPdf)) ??
    withoutFiles(plan, suspects) ??
    withoutMetadata(plan) ??
    withoutFiles(plan, binariesIn(plan, history))
  );
}

function withoutFiles(plan: Plan, refused: Attachment[]): Plan | undefined {
  if (refused.length === 0) return undefined;
  const ids = refused.map(({ id }) => id);
  return {
    ...plan,
    files: new Map([...plan.files].filter(([id]) => !ids.includes(id))),
    refusedAttachmentIds: [...plan.refusedAttachmentIds, ...ids],
    refusedFiles: [...plan.refusedFiles, ...refused.map(({ name }) => name)],
  };
}

// Signatures are bound to the tools of their day, stored references expire, and one model behind a gateway may
// refuse another's reasoning. Each would fail every later step.
function withoutMetadata(plan: Plan): Plan | undefined {
  const last = plan.history.findLast(
    ({ item, details }) => details?.providerMetadataJson || item.content.case === "reasoning",
  );
  return last && last.item.id >= plan.metadataStartId ? { ...plan, metadataStartId: last.item.id + 1 } : undefined;
}

export function requestOf(plan: Plan): { prompt: PromptMessage[]; tools: FunctionTool[] | undefined } {
  const { provider, specificationVersion: spec } = plan.model;
  const prompt = buildPrompt({ ...plan, provider, files: { data: plan.files, spec } });
  return { prompt, tools: functionTools(plan.offered, prompt) };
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
  if (offered.length > 0) return offered.map((offer) => tool(offer.alias, offer.description, offer.portable));
  // Bedrock refuses a history with calls in it unless there is some tool.
  if (!prompt.some((message) => message.role === "tool")) return undefined;
  return [tool("no_tools", "No tools are available now. Never call this.", { type: "object", properties: {} })];
}
