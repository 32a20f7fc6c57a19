// Plain constants, so that no enum is kept in a page's bundle.
import * as wire from "../../gen/ts/sidecall/v1/session_service_enums.js";
import type { ToolEffect as WireEffect, ToolMode as WireMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { ToolEffect, ToolMode } from "./tool.js";

export const wireModes: Record<ToolMode, WireMode> = {
  frontend: wire.TOOL_MODE_FRONTEND,
  human: wire.TOOL_MODE_HUMAN,
  backend: wire.TOOL_MODE_BACKEND,
};

export const wireEffects: Record<ToolEffect, WireEffect> = {
  "read-only": wire.TOOL_EFFECT_READ_ONLY,
  mutating: wire.TOOL_EFFECT_MUTATING,
  sensitive: wire.TOOL_EFFECT_SENSITIVE,
};

/** The name that a table gives to an enum value, or undefined for a value from a newer protocol. */
export function nameOf<Name extends string>(table: Record<Name, number>, value: number): Name | undefined {
  return (Object.keys(table) as Name[]).find((name) => table[name] === value);
}
