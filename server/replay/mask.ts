import type { Entry } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolEffect, type ToolResult } from "../../gen/ts/sidecall/v1/tool_pb.js";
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
      const { content } = kind.value;
      const isInSecretWidget = content.case === "action" && secret.has(content.value.widgetId);
      if (isInSecretWidget || (call && mayBeSensitive(call))) secret.add(kind.value.id);
      if (!secret.has(kind.value.id)) continue;
      maskItem(kind.value);
      masked.push(kind.value.id);
    }
    entry.events = entry.events.filter(
      ({ itemId, kind }) => !((kind.case === "delta" || kind.case === "patch") && secret.has(itemId)),
    );
    for (const { itemId, result } of entry.details) if (secret.has(itemId)) maskResult(result);
    return masked;
  };
}

function maskItem({ content }: Item): void {
  if (content.case === "source") Object.assign(content.value, { url: "", title: maskedText });
  if (content.case === "action") content.value.payloadJson = maskedJson;
  if (content.case === "widget") {
    const errorMessage = content.value.errorMessage && maskedText;
    Object.assign(content.value, { propsJson: maskedJson, patches: [], errorMessage });
  }
  if (content.case !== "toolCall") return;
  const call = content.value;
  call.inputJson = maskedJson;
  maskResult(call.result);
  if (call.form) Object.assign(call.form, { message: maskedText, schemaJson: '{"type":"object"}' });
  // The tool, its schema, the page or a user who says no may each quote the payload.
  if (call.reason && call.effect === ToolEffect.SENSITIVE) call.reason = maskedText;
}

function maskResult(result: ToolResult | undefined): void {
  if (result?.value.case) result.value = { case: "text", value: maskedText };
}
