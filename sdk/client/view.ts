import type { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import * as wire from "../../gen/ts/sidecall/v1/session_service_enums.js";
import type { Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { ToolCallState, ToolResult } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { WidgetPatch } from "../../gen/ts/sidecall/v1/widget_pb.js";
import { isJsonObject, type JsonObject } from "../contract/schema.js";
import { nameOf, wireEffects, wireModes } from "../contract/wire-names.js";
import { isSettled } from "../timeline/calls.js";
import { applyPatches } from "../timeline/patches.js";
import { withDetails } from "./details.js";
import { createPartialJsonParser, type PartialJsonParser } from "./partial-json.js";
import type { ChatItem, ItemStatus, RunStatus, ToolCallStatus } from "./state.js";

const itemStates: Record<ItemStatus, ItemState> = {
  streaming: wire.ITEM_STATE_STREAMING,
  complete: wire.ITEM_STATE_COMPLETE,
  interrupted: wire.ITEM_STATE_INTERRUPTED,
  failed: wire.ITEM_STATE_FAILED,
  queued: wire.ITEM_STATE_QUEUED,
  withdrawn: wire.ITEM_STATE_WITHDRAWN,
};

const callStates: Record<ToolCallStatus, ToolCallState> = {
  preparing: wire.TOOL_CALL_STATE_PREPARING,
  "awaiting-approval": wire.TOOL_CALL_STATE_AWAITING_APPROVAL,
  requested: wire.TOOL_CALL_STATE_REQUESTED,
  executing: wire.TOOL_CALL_STATE_EXECUTING,
  succeeded: wire.TOOL_CALL_STATE_SUCCEEDED,
  failed: wire.TOOL_CALL_STATE_FAILED,
  denied: wire.TOOL_CALL_STATE_DENIED,
  cancelled: wire.TOOL_CALL_STATE_CANCELLED,
  "timed-out": wire.TOOL_CALL_STATE_TIMED_OUT,
  "outcome-unknown": wire.TOOL_CALL_STATE_OUTCOME_UNKNOWN,
};

const runStates: Record<RunStatus, RunState> = {
  idle: wire.RUN_STATE_UNSPECIFIED,
  running: wire.RUN_STATE_RUNNING,
  waiting: wire.RUN_STATE_WAITING,
  completed: wire.RUN_STATE_COMPLETED,
  failed: wire.RUN_STATE_FAILED,
  stopped: wire.RUN_STATE_STOPPED,
};

const noticeKinds = {
  "run-failed": wire.NOTICE_KIND_RUN_FAILED,
  "answer-cut": wire.NOTICE_KIND_ANSWER_CUT,
  "limit-reached": wire.NOTICE_KIND_LIMIT_REACHED,
  "attachment-unread": wire.NOTICE_KIND_ATTACHMENT_UNREAD,
};

export function runStatusOf(state: RunState = wire.RUN_STATE_UNSPECIFIED): RunStatus {
  return nameOf(runStates, state) ?? "idle";
}

/** How far the JSON of one streaming item has been read. */
interface Reading {
  parser: PartialJsonParser;
  length: number;
  patchCount: number;
  value: JsonObject;
}

/** Turns the protocol's items into the store's, doing work only for those that changed. */
export function createView(): (items: readonly Item[]) => readonly ChatItem[] {
  const readings = new Map<number, Reading>();
  const known = new WeakMap<Item, ChatItem | undefined>();
  let lastItems: readonly Item[] = [];
  let lastViews: (ChatItem | undefined)[] = [];
  let shown: readonly ChatItem[] = [];

  function readJson(item: Item, text: string, patches: readonly WidgetPatch[] = []): JsonObject {
    const streaming = item.state === wire.ITEM_STATE_STREAMING;
    // The item that ends a stream holds validated text, which need not extend what was streamed.
    if (!streaming) readings.delete(item.id);
    if (item.state === wire.ITEM_STATE_COMPLETE) return JSON.parse(text);
    const reading = readings.get(item.id) ?? { parser: createPartialJsonParser(), length: 0, patchCount: 0, value: {} };
    if (streaming) readings.set(item.id, reading);
    if (text.length > reading.length) {
      reading.parser.push(text.slice(reading.length));
      const value = reading.parser.value();
      if (isJsonObject(value)) reading.value = value;
    }
    reading.value = applyPatches(reading.value, patches.slice(reading.patchCount));
    reading.length = text.length;
    reading.patchCount = patches.length;
    return reading.value;
  }

  function viewOf(item: Item): ChatItem | undefined {
    const { id, turnId, content } = item;
    const status = nameOf(itemStates, item.state) ?? "complete";
    switch (content.case) {
      case "message": {
        const { role, text } = content.value;
        return { type: "message", id, turnId, status, role: role === wire.ROLE_USER ? "user" : "assistant", text };
      }
      case "reasoning":
        return { type: "reasoning", id, turnId, status, text: content.value.text };
      case "toolCall": {
        const call = content.value;
        return {
          type: "tool",
          id,
          turnId,
          status: nameOf(callStates, call.state) ?? (isSettled(call) ? "outcome-unknown" : "preparing"),
          callId: call.callId,
          name: call.name,
          title: call.title || call.name,
          mode: nameOf(wireModes, call.mode),
          effect: nameOf(wireEffects, call.effect) ?? "mutating",
          input: readJson(item, call.inputJson),
          result: valueOfResult(call.result),
          reason: call.reason || undefined,
          approved: call.approval?.approved,
        };
      }
      case "widget": {
        const { name, propsJson, patches } = content.value;
        return { type: "widget", id, turnId, status, name, props: readJson(item, propsJson, patches) };
      }
      case "action": {
        const { widgetId, widgetName, name, payloadJson } = content.value;
        return { type: "action", id, turnId, status, widgetId, widgetName, name, payload: JSON.parse(payloadJson) };
      }
      case "source":
        return { type: "source", id, turnId, status, url: content.value.url, title: content.value.title };
      case "notice": {
        const { kind, text, errorId, retryTime } = content.value;
        return {
          type: "notice",
          id,
          turnId,
          kind: nameOf(noticeKinds, kind),
          text,
          errorId: errorId || undefined,
          retryTime: retryTime && Number(retryTime.seconds) * 1_000,
        };
      }
      default:
        return undefined;
    }
  }

  return (items) => {
    if (items === lastItems) return shown;
    lastViews = items.map((item, index) => {
      if (item === lastItems[index]) return lastViews[index];
      if (!known.has(item)) known.set(item, withDetails(item, viewOf(item)));
      return known.get(item);
    });
    lastItems = items;
    const placed: ChatItem[] = [];
    const queued: ChatItem[] = [];
    lastViews.forEach((view, index) => {
      if (view) (items[index]?.state === wire.ITEM_STATE_QUEUED ? queued : placed).push(view);
    });
    const next = placed.concat(queued);
    if (next.length !== shown.length || next.some((view, index) => view !== shown[index])) shown = next;
    return shown;
  };
}

function valueOfResult(result: ToolResult | undefined): unknown {
  return result?.value.case === "json" ? JSON.parse(result.value.value) : result?.value.value;
}
