import { GrantScope } from "../../gen/ts/sidecall/v1/approval_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";

export function callOf(item: Item): ToolCall | undefined {
  return item.content.case === "toolCall" ? item.content.value : undefined;
}

export function callsOf(items: readonly Item[]): ToolCall[] {
  return items.flatMap((item) => callOf(item) ?? []);
}

export function isSettled(call: ToolCall): boolean {
  return call.state >= ToolCallState.SUCCEEDED;
}

/** Whether it waits for a person or a page. */
export function waitsForAnswer({ mode, state }: ToolCall): boolean {
  return state === ToolCallState.AWAITING_APPROVAL || (state === ToolCallState.REQUESTED && mode !== ToolMode.BACKEND);
}

/** Whether a page may claim it now. */
export function waitsForPage({ mode, state }: ToolCall): boolean {
  return mode === ToolMode.FRONTEND && state === ToolCallState.REQUESTED;
}

/** For how long a call's approval may be remembered. */
export function scopesOf(terms: ToolCall["terms"]): GrantScope[] {
  if (!terms?.rememberable) return [];
  return terms.turnGrant ? [GrantScope.TURN] : [GrantScope.SESSION, GrantScope.USER];
}
