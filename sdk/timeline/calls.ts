import * as wire from "../../gen/ts/sidecall/v1/session_service_enums.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";

export function callOf(item: Item): ToolCall | undefined {
  return item.content.case === "toolCall" ? item.content.value : undefined;
}

export function callsOf(items: readonly Item[]): ToolCall[] {
  return items.flatMap((item) => callOf(item) ?? []);
}

export function isSettled(call: ToolCall): boolean {
  return call.state >= wire.TOOL_CALL_STATE_SUCCEEDED;
}

/** Whether a page may claim it now. */
export function waitsForPage({ mode, state }: ToolCall): boolean {
  return mode === wire.TOOL_MODE_FRONTEND && state === wire.TOOL_CALL_STATE_REQUESTED;
}
