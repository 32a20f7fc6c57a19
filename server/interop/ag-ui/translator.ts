import { type AGUIEvent, EventType } from "@ag-ui/core";
import type { Event } from "../../../gen/ts/sidecall/v1/event_pb.js";
import { type Item, ItemState } from "../../../gen/ts/sidecall/v1/timeline_pb.js";
import { type Progress, type ToolCall, ToolCallState, ToolMode } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, callsOf, isSettled } from "../../../sdk/timeline/calls.js";
import { type FrontEnd, ownNameOf } from "./front-end.js";
import { activityOf, messageIdOf, resultOf, type TextMessage, textOf } from "./messages.js";
import { snapshotOf } from "./snapshot.js";

export type Translator = ReturnType<typeof createTranslator>;

/** Turns the log's events into AG-UI's, and keeps `front` true to what has been sent. */
export function createTranslator(front: FrontEnd) {
  const events: AGUIEvent[] = [];
  /** By item id. One starts with its first text, since a provider may hide all of its reasoning. */
  const streaming = new Map<number, TextMessage & { name?: string; hasStarted?: boolean }>();

  function write(itemId: number, delta: string): void {
    const message = streaming.get(itemId);
    if (!message || !delta) return;
    const { id: messageId, role, hasStarted } = message;
    message.hasStarted = true;
    if (role !== "reasoning") {
      if (!hasStarted)
        events.push({
          type: EventType.TEXT_MESSAGE_START,
          messageId,
          role,
          ...(message.name && { name: message.name }),
        });
      events.push({ type: EventType.TEXT_MESSAGE_CONTENT, messageId, delta });
      return;
    }
    if (!hasStarted) {
      front.messages.set(messageId, message);
      events.push({ type: EventType.REASONING_START, messageId });
      events.push({ type: EventType.REASONING_MESSAGE_START, messageId, role });
    }
    events.push({ type: EventType.REASONING_MESSAGE_CONTENT, messageId, delta });
  }

  function end(itemId: number): void {
    const message = streaming.get(itemId);
    streaming.delete(itemId);
    if (!message?.hasStarted) return;
    const { id: messageId, role } = message;
    if (role !== "reasoning") events.push({ type: EventType.TEXT_MESSAGE_END, messageId });
    else
      events.push({ type: EventType.REASONING_MESSAGE_END, messageId }, { type: EventType.REASONING_END, messageId });
  }

  function show(item: Item): void {
    const id = messageIdOf(front.sessionId, item);
    const [call, text, activity] = [callOf(item), textOf(id, item), activityOf(front.sessionId, item)];
    if (call) showCall(item, call);
    if (text && !(text.role === "user" && front.messages.has(item.requestId))) {
      streaming.set(item.id, { ...text, id: (text.role === "user" && item.requestId) || id });
      write(item.id, text.content);
      if (item.state !== ItemState.STREAMING) end(item.id);
    }
    if (activity) {
      const { activityType, content } = activity;
      events.push({ type: EventType.ACTIVITY_SNAPSHOT, messageId: id, activityType, content });
    }
  }

  function showCall(item: Item, call: ToolCall): void {
    // A front end takes a page's call as an order to run it, so those are announced only as the run ends.
    const hasBegun = call.state === ToolCallState.EXECUTING || isSettled(call);
    if (call.mode === ToolMode.BACKEND && hasBegun && item.state === ItemState.COMPLETE) announce(item, call);
    const toolCallId = front.toolCallIds.get(call.callId);
    if (!toolCallId || !isSettled(call) || front.results.has(call.callId)) return;
    const result = resultOf(toolCallId, call);
    front.results.set(call.callId, result);
    const { id: messageId, ...fields } = result;
    events.push({ type: EventType.TOOL_CALL_RESULT, messageId, ...fields });
  }

  function showProgress(itemId: number, { share, text }: Progress): void {
    const messageId = `${messageIdOf(front.sessionId, { id: itemId })}_progress`;
    const content = { text, ...(share !== undefined && { share }) };
    events.push({ type: EventType.ACTIVITY_SNAPSHOT, messageId, activityType: "sidecall.progress", content });
  }

  function announce(item: Item, { callId, name, inputJson }: ToolCall, toolCallId = callId): void {
    if (front.toolCallIds.get(callId) === toolCallId) return;
    front.toolCallIds.set(callId, toolCallId);
    const parentMessageId = messageIdOf(front.sessionId, item);
    events.push(
      { type: EventType.TOOL_CALL_START, toolCallId, toolCallName: ownNameOf(front, name), parentMessageId },
      { type: EventType.TOOL_CALL_ARGS, toolCallId, delta: inputJson },
      { type: EventType.TOOL_CALL_END, toolCallId },
    );
  }

  return {
    show,
    announce,
    translate({ itemId, kind }: Event): void {
      if (kind.case === "delta") write(itemId, kind.value);
      else if (kind.case === "item" && !onlyGainsCitations(kind.value)) show(kind.value);
      else if (kind.case === "end") end(itemId);
      else if (kind.case === "progress") showProgress(itemId, kind.value);
    },
    /** Replaces all that the front end has with the whole timeline. */
    replace(items: readonly Item[]): void {
      for (const itemId of streaming.keys()) end(itemId);
      for (const { mode, callId } of callsOf(items)) if (mode === ToolMode.BACKEND) front.results.delete(callId);
      events.push(snapshotOf(front, items));
      for (const item of items) {
        if (item.state === ItemState.STREAMING || callOf(item)?.state === ToolCallState.EXECUTING) show(item);
      }
    },
    add: (more: AGUIEvent[]): unknown => events.push(...more),
    /** The events since the last flush. */
    flush: (): AGUIEvent[] => events.splice(0),
  };
}

/** A message comes again with its citations, for which AG-UI has no place. */
function onlyGainsCitations({ content }: Item): boolean {
  return content.case === "message" && content.value.citations.length > 0;
}
