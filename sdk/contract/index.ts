export type { Mention } from "./mention.js";
export type { JsonObject, JsonSchema, Schema, StandardSchema } from "./schema.js";
export type { State, StateScope, StateSpec } from "./state.js";
export { defineState } from "./state.js";
export type { PageToolSpec, Tool, ToolEffect, ToolMode, ToolSpec, User } from "./tool.js";
export { defineTool } from "./tool.js";
export type { DeepPartial, WidgetSchema } from "./widget.js";
export { defineWidgetSchema } from "./widget.js";
