import { create } from "@bufbuild/protobuf";
import type { Recap } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import type { Entry } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Event } from "../../gen/ts/sidecall/v1/event_pb.js";
import { StateEditSchema, StatePatchSchema } from "../../gen/ts/sidecall/v1/state_pb.js";
import { type Item, ItemSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type Approval, type ToolCall, ToolEffect, type ToolResult } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import type { ItemInit } from "../engine/change.js";
import { unreachable } from "../engine/items.js";
import { readAgainName } from "../models/cuts.js";

const maskedText = "(masked)";
const maskedJson = JSON.stringify({ payload: maskedText });

/** A call to a tool that was not on offer has no effect to go by, and may have been meant for a sensitive one. */
export function mayBeSensitive({ effect }: ToolCall): boolean {
  return effect !== ToolEffect.READ_ONLY && effect !== ToolEffect.MUTATING;
}

/**
 * Gives the function that takes the payloads of sensitive calls, and of all that they make, out of each entry in turn.
 * It changes the entry, and gives the ids of the items that it masked there.
 */
export function createMask(): (entry: Entry) => number[] {
  const secret = new Set<number>();
  const secretStates = new Set<string>();
  return (entry) => {
    const masked: number[] = [];
    const ownerOf = (id: number): number => entry.details.find(({ itemId }) => itemId === id)?.ownerItemId ?? 0;
    for (const { kind } of entry.events) {
      if (kind.case !== "item") continue;
      const call = callOf(kind.value);
      const { content } = kind.value;
      const isInSecretWidget = content.case === "action" && secret.has(content.value.widgetId);
      const mayQuoteSecret =
        (call?.name === readAgainName && secret.size > 0) || secretStates.has(call?.stateCall?.name ?? "");
      const endsSecretCall = content.case === "notice" && secret.has(content.value.endedCall?.itemId ?? 0);
      if (
        isInSecretWidget ||
        endsSecretCall ||
        mayQuoteSecret ||
        secret.has(ownerOf(kind.value.id)) ||
        (call && mayBeSensitive(call))
      )
        secret.add(kind.value.id);
      if (!secret.has(kind.value.id)) continue;
      kind.value = maskedItem(kind.value);
      masked.push(kind.value.id);
    }
    maskStates(entry, secret, secretStates);
    entry.events = entry.events.filter((event) => !secret.has(event.itemId) || holdsNoPayload(event));
    for (const { itemId, result } of entry.details) if (secret.has(itemId)) maskResult(result);
    // A remote agent may have put any earlier payload in its state.
    for (const { remoteStep } of entry.details) if (remoteStep && secret.size > 0) remoteStep.stateJson = "";
    // A provider may quote the prompt that it refuses.
    if (entry.modelFailure && secret.size > 0) entry.modelFailure.providerMessage = "";
    if (entry.recap) maskRecap(entry.recap, secret);
    return masked;
  };
}

/** Once a sensitive call has written to a shared state, any later value of that may hold its payload. */
function maskStates({ events, details }: Entry, secret: ReadonlySet<number>, secretStates: Set<string>): void {
  const edits = [create(StateEditSchema, { change: { case: "setJson", value: maskedJson } })];
  for (const { itemId, kind } of events) {
    if (kind.case !== "state") continue;
    const { name, scope, version, undoes } = kind.value;
    if (secret.has(itemId)) secretStates.add(name);
    if (secretStates.has(name)) kind.value = create(StatePatchSchema, { name, scope, version, undoes, edits });
  }
  for (const news of details.flatMap(({ pageChange }) => pageChange?.states ?? [])) {
    if (news.sensitive) secretStates.add(news.name);
    if (secretStates.has(news.name)) news.edits = edits;
  }
}

/** A summary may quote any payload that came before its end. */
function maskRecap(recap: Recap, secret: ReadonlySet<number>): void {
  if ([...secret].some((id) => id < recap.endId)) recap.summary = maskedText;
  for (const effect of recap.effects) if (secret.has(effect.itemId)) effect.input = maskedJson;
}

/** An event of a kind that is not named here is dropped. */
function holdsNoPayload({ kind }: Event): boolean {
  return kind.case === "end" || kind.case === "feedback" || kind.case === "state";
}

/** Built from the fields that are known to be safe, so that a field or a kind that is added later starts out hidden. */
export function maskedItem(item: Item): Item {
  const { id, turnId, stepId, state, createTime, requestId, feedback, posted, child } = item;
  const content = maskedContent(item.content);
  return create(ItemSchema, { id, turnId, stepId, state, createTime, requestId, feedback, posted, child, content });
}

function maskedContent(content: Item["content"]): ItemInit["content"] {
  switch (content.case) {
    case "toolCall":
      return { case: "toolCall", value: maskedCall(content.value) };
    case "widget": {
      const { name, errorMessage } = content.value;
      return { case: "widget", value: { name, propsJson: maskedJson, errorMessage: errorMessage && maskedText } };
    }
    case "action": {
      const { widgetId, widgetName, name } = content.value;
      return { case: "action", value: { widgetId, widgetName, name, payloadJson: maskedJson } };
    }
    case "source":
      return { case: "source", value: { title: maskedText } };
    case "message":
      return { case: "message", value: { role: content.value.role, text: maskedText } };
    case "reasoning":
      return { case: "reasoning", value: { text: maskedText } };
    case "notice": {
      const { kind, endedCall: ended } = content.value;
      const endedCall = ended && {
        itemId: ended.itemId,
        callId: ended.callId,
        name: ended.name,
        title: ended.title,
        state: ended.state,
      };
      return { case: "notice", value: { kind, text: maskedText, endedCall } };
    }
    case undefined:
      return content;
    default:
      return unreachable(content);
  }
}

function maskedCall(call: ToolCall) {
  const { callId, name, title, mode, effect, state, approval, expireTime, cancelCause, form, reason } = call;
  const result = call.result && { ...call.result };
  maskResult(result);
  return {
    ...{ callId, name, title, mode, effect, state, expireTime, cancelCause, result },
    approval: approval && maskedApproval(approval),
    runByProvider: call.runByProvider,
    background: call.background,
    deferred: call.deferred,
    awaitsAnswer: call.awaitsAnswer,
    stateCall: call.stateCall,
    inputJson: maskedJson,
    form: form && { message: maskedText, schemaJson: '{"type":"object"}' },
    // The tool, its schema, the page or a user who says no may each quote the payload. With no tool, the words are ours.
    reason: reason && effect !== ToolEffect.UNSPECIFIED ? maskedText : reason,
  };
}

function maskedApproval({ approved, userId, decideTime, decider, proposedInputJson, reason }: Approval) {
  const masked = { proposedInputJson: proposedInputJson && maskedJson, reason: reason && maskedText };
  return { approved, userId, decideTime, decider, ...masked };
}

function maskResult(result: ToolResult | undefined): void {
  if (result?.value.case) result.value = { case: "text", value: maskedText };
}
