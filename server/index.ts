export type { Authenticate } from "./access/identity.js";
export type {
  Agent,
  AgentContext,
  AgentTool,
  BackendTool,
  BackendToolContext,
  BackendWidgets,
  PerUser,
  WidgetHandle,
} from "./agents/agent.js";
export { defineAgent, implement, ToolError } from "./agents/agent.js";
export type { Logger } from "./diagnostics.js";
export type { LanguageModel, ModelOptions } from "./models/language-model.js";
export type { FetchHandler, NodeHandler } from "./rpc/http.js";
export type { Sidecall, SidecallOptions } from "./sidecall.js";
export { createSidecall } from "./sidecall.js";
