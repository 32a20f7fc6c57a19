export type { JwtAuthOptions } from "./access/authenticate-jwt.js";
export { authenticateJwt } from "./access/authenticate-jwt.js";
export type { KeyAuthOptions } from "./access/authenticate-keys.js";
export { authenticateKeys } from "./access/authenticate-keys.js";
export type { Guard, GuardContext, GuardVerdict, Passage } from "./access/guards.js";
export type { Authenticate, AuthenticateContext, Principal } from "./access/identity.js";
export type { Key, KeyAccess, KeyKind, Keys, NewKey } from "./access/keys.js";
export type { Limits } from "./access/limiter.js";
export type { ConsumeOptions, EventConsumer, EventHandler } from "./admin/consumer.js";
export type { ModelPrice, Prices } from "./admin/prices.js";
export type { UserExport, UserFile } from "./admin/users.js";
export type {
  Agent,
  AgentContext,
  AgentTool,
  Answer,
  AttachmentKind,
  BackendState,
  BackendTool,
  BackendToolContext,
  BackendWidgets,
  Deferral,
  PerUser,
  Progress,
  StepContext,
  WidgetHandle,
} from "./agents/agent.js";
export { defineAgent, implement, ToolError } from "./agents/agent.js";
export type { AgentToolOptions } from "./agents/agent-tool.js";
export { agentTool } from "./agents/agent-tool.js";
export type { AiTool, AiToolSpec } from "./agents/ai-tools.js";
export { aiTools } from "./agents/ai-tools.js";
export type { HandoffOptions } from "./agents/handoff-tool.js";
export { handoffTool } from "./agents/handoff-tool.js";
export { pageControl } from "./agents/page-control.js";
export type { ReminderOptions } from "./agents/reminders.js";
export { reminderTools } from "./agents/reminders.js";
export type { Clock, Timer } from "./clock.js";
export type { SessionClient } from "./commands/local-client.js";
export type { Logger } from "./diagnostics.js";
export type { CorsOptions } from "./http/cors.js";
export type { Adapter, Endpoint, EndpointRequest } from "./http/endpoint.js";
export type { FetchHandler, NodeHandler } from "./http/http.js";
export type { LanguageModel, ModelOptions } from "./models/language-model.js";
export type { OnEvent, SessionEvent } from "./runtime/announce.js";
export type { Telemetry } from "./runtime/observer.js";
export type { Sidecall, SidecallOptions } from "./sidecall.js";
export { createSidecall } from "./sidecall.js";
