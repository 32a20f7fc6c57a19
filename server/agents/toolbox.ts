import type { Manifest } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { stateAlias, toolAlias } from "../../sdk/contract/names.js";
import { modelsOf } from "../models/language-model.js";
import { InvalidValue } from "../refusal.js";
import { type Agent, type AgentContext, type AgentTool, attachmentKinds, type PerUser } from "./agent.js";
import { nameOfOffer, type Offer, offerTool, offerWidget } from "./offer.js";
import { offerPageTools } from "./page-tools.js";
import { checkStates } from "./states.js";

/** What one user has with one agent, on the page that they are on. */
export interface Toolbox {
  /** What the model may use now, sorted, so that a provider's prompt cache keeps matching. */
  offered: Offer[];
  /** The page's reason for each tool that it has but cannot run, by alias. */
  unavailable: Map<string, string>;
  /** Tools marked `requiredOnPage` that the manifest lacks. */
  missing: string[];
  /** A tool that the user has, whether or not the page does. */
  find(name: string): Offer["tool"];
}

export async function resolve<Value, Context>(value: PerUser<Value, Context>, context: Context): Promise<Value> {
  return typeof value === "function" ? (value as (context: Context) => Value)(context) : value;
}

/** Finds at start-up the faults that do not depend on the user, and gives the offers that do not. */
export function checkAgent(name: string, agent: Agent): Offer[] {
  try {
    if (typeof agent.model !== "function" && !("turnTaker" in agent)) modelsOf(agent.model);
    checkStates(agent);
    const offers = offersOf(agent, typeof agent.tools === "function" ? [] : listOf(agent.tools));
    if (agent.helperModel && typeof agent.helperModel !== "function") modelsOf(agent.helperModel);
    for (const field of ["maxSteps", "contextTokens", "modelTimeoutMs"] as const) {
      const value = agent[field] ?? 1;
      if (!(value >= 1 && value < 2 ** 31)) throw new Error(`${field} must be a number from 1 to ${2 ** 31 - 1}`);
    }
    const kinds = agent.attachments ?? [];
    if (!Array.isArray(kinds) || !kinds.every((kind) => attachmentKinds.includes(kind)))
      throw new Error(`attachments must be a list with any of ${JSON.stringify(attachmentKinds)}`);
    return [...offers.values()];
  } catch (cause) {
    throw new Error(`Agent ${JSON.stringify(name)}: ${(cause as Error).message}`, { cause });
  }
}

export async function openToolbox(agent: Agent, context: AgentContext, manifest: Manifest | undefined) {
  const tools = await withSchemas(await resolve(agent.tools ?? [], context));
  // A subagent has no conversation of its own to hand over.
  const offers = offersOf(agent, context.parentSessionId ? tools.filter((tool) => !tool?.handoff) : tools);
  for (const offer of agent.pageTools ? offerPageTools(manifest) : []) {
    if (!offers.has(offer.alias) && !editsState(agent, offer)) offers.set(offer.alias, offer);
  }
  const onPage = new Map(manifest?.tools.map((tool) => [tool.name, tool.unavailableReason]));
  const toolbox: Toolbox = {
    offered: [],
    unavailable: new Map(),
    missing: [],
    find(name) {
      const tool = offers.get(toolAlias(name))?.tool;
      return tool?.name === name ? tool : undefined;
    },
  };
  for (const offer of [...offers.values()].sort((a, b) => (a.alias < b.alias ? -1 : 1))) {
    const { tool, widget } = offer;
    if (widget) {
      if (!widget.backendOnly && (manifest?.widgets.includes(widget.name) ?? true)) toolbox.offered.push(offer);
      continue;
    }
    const reason = manifest && tool.mode !== "backend" ? onPage.get(tool.name) : "";
    if (reason === "") toolbox.offered.push(offer);
    else if (reason !== undefined) toolbox.unavailable.set(offer.alias, reason);
    else if (tool.requiredOnPage) toolbox.missing.push(tool.name);
  }
  return toolbox;
}

function listOf(tools: readonly AgentTool[] = []): readonly AgentTool[] {
  if (!Array.isArray(tools) || tools.some((tool) => !tool?.kind && "inputSchema" in Object(tool))) {
    throw new Error(
      '`tools` must be a list of Sidecall tools. For AI SDK tools, import aiTools from "sidecall/server", and write `tools: aiTools({ weather })`.',
    );
  }
  if (tools.some(Array.isArray)) throw new Error("`tools` has a list inside it. Spread that list, as in `[...list]`.");
  return tools;
}

export function withSchemas(tools: readonly AgentTool[] | undefined): Promise<AgentTool[]> {
  const load = async (tool: AgentTool): Promise<AgentTool> => {
    const schemas = await tool.loadSchemas?.().catch((cause) => {
      throw new Error(`Tool ${JSON.stringify(tool.name)}: ${cause?.message}`, { cause });
    });
    return { ...tool, ...schemas };
  };
  return Promise.all(listOf(tools).map((tool) => (tool?.loadSchemas ? load(tool) : tool)));
}

function offersOf(agent: Agent, tools: readonly AgentTool[]): Map<string, Offer> {
  const offers = new Map<string, Offer>();
  try {
    for (const offer of [...tools.map(offerTool), ...(agent.widgets ?? []).map(offerWidget)]) {
      const other = offers.get(offer.alias);
      if (other) {
        const names = `"${nameOfOffer(other)}" and "${nameOfOffer(offer)}"`;
        throw new InvalidValue(`${names} would both be "${offer.alias}" to the model. Rename one.`);
      }
      if (editsState(agent, offer))
        throw new InvalidValue(`"${offer.alias}" is the tool that edits a state. Rename one.`);
      offers.set(offer.alias, offer);
    }
  } catch (cause) {
    // The fault is the app's. As an InvalidValue it would be blamed on the caller.
    throw new Error((cause as Error).message, { cause });
  }
  return offers;
}

function editsState({ state = [] }: Agent, { alias }: Offer): boolean {
  return state.some(({ name, modelWrites }) => modelWrites && stateAlias(name) === alias);
}
