import type { Entry } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState, ToolEffect, type ToolResult } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";

const maskedText = "(masked)";
const maskedJson = JSON.stringify({ payload: maskedText });

/** A call to a tool that was not on offer has no effect to go by, and may have been meant for a sensitive one. */
export function mayBeSensitive({ effect }: ToolCall): boolean {
  return effect === ToolEffect.SENSITIVE || effect === ToolEffect.UNSPECIFIED;
}

/**
 * Gives the function that takes the payloads of sensitive calls, and of all that they make, out of each entry in turn.
 * It changes the entry, and gives the ids of the items that it masked there.
 */
export function createMask(): (entry: Entry) => number[] {
  const secret = new Set<number>();
  return (entry) => {
    const masked: number[] = [];
    for (const { itemId, ownerItemId } of entry.details) if (secret.has(ownerItemId)) secret.add(itemId);
    for (const { kind } of entry.events) {
      if (kind.case !== "item") continue;
      const call = callOf(kind.value);
      if (call && mayBeSensitive(call)) secret.add(kind.value.id);
      if (!secret.has(kind.value.id)) continue;
      maskItem(kind.value);
      masked.push(kind.value.id);
    }
    entry.events = entry.events.filter(
      ({ kind }) => !((kind.case === "delta" || kind.case === "patch") && secret.has(kind.value.itemId)),
    );
    for (const { itemId, result } of entry.details) if (secret.has(itemId)) maskResult(result);
    return masked;
  };
}

function maskItem({ content }: Item): void {
  if (content.case === "source") Object.assign(content.value, { url: "", title: maskedText });
  if (content.case === "widget") {
    const errorMessage = content.value.errorMessage && maskedText;
    Object.assign(content.value, { propsJson: maskedJson, patches: [], errorMessage });
  }
  if (content.case !== "toolCall") return;
  const call = content.value;
  call.inputJson = maskedJson;
  maskResult(call.result);
  if (call.form) Object.assign(call.form, { message: maskedText, schemaJson: '{"type":"object"}' });
  // An error, from the tool or from its schema, may quote the payload.
  const hasError = call.state === ToolCallState.FAILED || call.state === ToolCallState.OUTCOME_UNKNOWN;
  if (hasError && call.effect === ToolEffect.SENSITIVE) call.reason = maskedText;
}

function maskResult(result: ToolResult | undefined): void {
  if (result?.value.case) result.value = { case: "text", value: maskedText };
}
