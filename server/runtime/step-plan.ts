import type { Attachment } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Agent } from "../agents/agent.js";
import { openToolbox, resolve, type Toolbox } from "../agents/toolbox.js";
import { StepFault } from "../models/failure.js";
import { attachmentsOf, fitHistory, type HistoryItem, historyOf, tokensOf } from "../models/history.js";
import { checkModel, type FunctionTool, type LanguageModel, type PromptMessage } from "../models/language-model.js";
import { buildPrompt } from "../models/prompt.js";
import type { PageFacts } from "../models/user-parts.js";
import { readAttachment } from "../store/attachments.js";
import type { Store } from "../store/store.js";
import type { Job } from "./job.js";

/** All that one attempt at a step gives the model. */
export interface Plan extends PageFacts {
  agent: Agent;
  model: LanguageModel;
  instructions: string;
  toolbox: Toolbox;
  history: readonly HistoryItem[];
  metadataStartId: number;
  filesStartId: number;
  /** The bytes of each attachment that goes in the prompt. */
  files: ReadonlyMap<string, Uint8Array>;
  /** The names of those that the provider has refused in this step. */
  refusedFiles: string[];
}

const defaults = { maxSteps: 20, contextTokens: 100_000 };
/** Providers refuse a request of much more, once it is in base64. Older files are left out first. */
const promptFileBytes = 15 * 1024 * 1024;

export async function planStep(job: Job): Promise<Plan> {
  const { state, agent, context, journal } = job;
  if (!agent) throw new StepFault("This conversation's assistant no longer exists. Start a new one.", false);
  const { maxSteps = defaults.maxSteps, contextTokens = defaults.contextTokens } = agent;
  const { stepsInRun, promptStartId, metadataStartId, filesStartId, lastItemId } = state.control;
  if (stepsInRun >= maxSteps) throw new StepFault(`The assistant stopped at its limit of ${maxSteps} steps.`, false);
  const manifest = state.page?.manifest;
  const [model, instructions, toolbox, stored] = await Promise.all([
    resolve(agent.model, context),
    resolve(agent.instructions ?? "", context),
    openToolbox(agent, context, manifest),
    // If the lease is already lost, the store may hold a later step's answer.
    journal.finishedItems(state.id, { from: promptStartId, before: lastItemId + 1 }),
  ]);
  checkModel(model);
  const history = fitHistory(historyOf(stored), contextTokens);
  const files = await loadFiles(job.store, state.id, history, filesStartId);
  const page = { unavailable: toolbox.unavailable, context: manifest?.context ?? [] };
  return {
    agent,
    model,
    instructions,
    toolbox,
    history,
    metadataStartId,
    filesStartId,
    files,
    refusedFiles: [],
    ...page,
  };
}

export async function loadFiles(
  store: Store,
  sessionId: string,
  history: readonly HistoryItem[],
  filesStartId: number,
) {
  const files = new Map<string, Uint8Array>();
  let room = promptFileBytes;
  for (const { item } of history.toReversed()) {
    for (const attachment of attachmentsOf(item)) {
      if (attachment.size > room || (item.id < filesStartId && mayBeRefused(attachment))) continue;
      room -= attachment.size;
      const data = await readAttachment(store, sessionId, attachment.id);
      if (data) files.set(attachment.id, data);
    }
  }
  return files;
}

/** Every model takes text. */
function mayBeRefused({ mediaType }: Attachment): boolean {
  return mediaType !== "text/plain";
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
  return withoutFiles(plan, unread) ?? withoutMetadata(plan) ?? withoutFiles(plan, history);
}

/** Leaves out all images and PDFs, if any is among the suspects. */
function withoutFiles(plan: Plan, suspects: readonly HistoryItem[]): Plan | undefined {
  const sentIn = (items: readonly HistoryItem[]): Attachment[] =>
    items.flatMap(({ item }) => attachmentsOf(item)).filter((each) => mayBeRefused(each) && plan.files.has(each.id));
  if (sentIn(suspects).length === 0) return undefined;
  const refused = sentIn(plan.history);
  return {
    ...plan,
    files: new Map([...plan.files].filter(([id]) => !refused.some((each) => each.id === id))),
    filesStartId: (plan.history.findLast((each) => sentIn([each]).length > 0)?.item.id ?? 0) + 1,
    refusedFiles: refused.map(({ name }) => name),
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
  return { prompt, tools: functionTools(plan.toolbox, prompt) };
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
