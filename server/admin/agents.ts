import type { MessageInitShape } from "@bufbuild/protobuf";
import {
  type AgentInfoSchema,
  ApprovalPolicy,
  type ListAgentsRequest,
  type ToolInfoSchema,
} from "../../gen/ts/sidecall/admin/v1/inspect_service_pb.js";
import { approvalOf } from "../../sdk/contract/check.js";
import { jsonSchemaOf, type Schema } from "../../sdk/contract/schema.js";
import { wireEffects, wireModes } from "../../sdk/contract/wire-names.js";
import type { Agent, AgentTool, PerUser, StepContext } from "../agents/agent.js";
import { offerTool, offerWidget } from "../agents/offer.js";
import { schemaForModel } from "../agents/short-schema.js";
import { resolve, withSchemas } from "../agents/toolbox.js";
import { stringifyJson } from "../json.js";
import { stepContextOf } from "../runtime/context.js";
import { type Admin, reachedSession } from "./admin.js";

export async function listAgents(admin: Admin, { sessionId }: ListAgentsRequest) {
  const state = sessionId ? await reachedSession(admin, sessionId) : undefined;
  const context = state && stepContextOf(state);
  const agents = [...admin.runtime.agents].filter(([name]) => !state || name === state.identity?.agent);
  return { agents: await Promise.all(agents.map(([name, agent]) => agentInfo(name, agent, context))) };
}

async function agentInfo(name: string, agent: Agent, context: StepContext | undefined) {
  const perUser = (["model", "instructions", "tools"] as const).filter((field) => typeof agent[field] === "function");
  const known = async <Value>(value: PerUser<Value, StepContext>): Promise<Value | undefined> =>
    context ? resolve(value, context) : typeof value === "function" ? undefined : value;
  const [models, instructions, tools] = await Promise.all([
    known(agent.model),
    known(agent.instructions),
    known(agent.tools).then(withSchemas),
  ]);
  const [model] = [models].flat();
  return {
    name,
    provider: model?.provider,
    modelId: model?.modelId,
    instructions: instructions?.toWellFormed(),
    tools: byName(tools).map(toolInfo),
    widgets: byName(agent.widgets ?? []).map((widget) => ({
      name: widget.name,
      description: widget.description.toWellFormed(),
      propsSchemaJson: stringifyJson(offerWidget(widget).portable),
      actions: Object.keys(widget.actions ?? {}),
      backendOnly: widget.backendOnly,
    })),
    perUser: context ? [] : perUser,
    pageTools: agent.pageTools,
  } satisfies MessageInitShape<typeof AgentInfoSchema>;
}

function toolInfo(tool: AgentTool): MessageInitShape<typeof ToolInfoSchema> {
  const { name, title, timeoutMs, expireAfterMs, idempotent, requiredOnPage, showResult } = tool;
  const offer = offerTool(tool);
  const { description } = offer;
  const asks = approvalOf(tool);
  return {
    ...{ name, title, description, timeoutMs, expireAfterMs, idempotent, requiredOnPage, showResult },
    background: tool.background,
    deferred: tool.deferred,
    mode: wireModes[tool.mode],
    effect: wireEffects[tool.effect],
    approval: asks === true ? ApprovalPolicy.ALWAYS : asks ? ApprovalPolicy.BY_RULE : ApprovalPolicy.NEVER,
    inputSchemaJson: stringifyJson(schemaForModel(offer)),
    outputSchemaJson: tool.output && outputSchemaJson(tool.output),
  };
}

// The model is never told of a result's schema, so it need not be one that JSON Schema can express.
function outputSchemaJson(schema: Schema): string {
  try {
    return stringifyJson(jsonSchemaOf(schema));
  } catch {
    return "";
  }
}

function byName<Named extends { name: string }>(list: readonly Named[]): Named[] {
  return list.toSorted((a, b) => (a.name < b.name ? -1 : 1));
}
