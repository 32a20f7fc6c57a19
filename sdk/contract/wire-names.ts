import { GrantScope } from "../../gen/ts/sidecall/v1/approval_pb.js";
import { StateScope as WireScope } from "../../gen/ts/sidecall/v1/state_pb.js";
import { ToolEffect as WireEffect, ToolMode as WireMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { StateScope } from "./state.js";
import type { ToolEffect, ToolMode } from "./tool.js";

export const wireModes: Record<ToolMode, WireMode> = {
  frontend: WireMode.FRONTEND,
  human: WireMode.HUMAN,
  backend: WireMode.BACKEND,
};

export const wireScopes = { session: GrantScope.SESSION, user: GrantScope.USER, turn: GrantScope.TURN };

export const wireEffects: Record<ToolEffect, WireEffect> = {
  "read-only": WireEffect.READ_ONLY,
  mutating: WireEffect.MUTATING,
  sensitive: WireEffect.SENSITIVE,
};

export const wireStateScopes: Record<StateScope, WireScope> = { session: WireScope.SESSION, user: WireScope.USER };

/** The name that a table gives to an enum value, or undefined for a value from a newer protocol. */
export function nameOf<Name extends string>(table: Record<Name, number>, value: number): Name | undefined {
  return (Object.keys(table) as Name[]).find((name) => table[name] === value);
}
