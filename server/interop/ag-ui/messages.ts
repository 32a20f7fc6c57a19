import type { ActivityMessage, AssistantMessage, ReasoningMessage, ToolMessage, UserMessage } from "@ag-ui/core";
import { type Item, ItemState, NoticeKind, Role } from "../../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState } from "../../../gen/ts/sidecall/v1/tool_pb.js";

// Items, as AG-UI's messages.

export type TextMessage = (UserMessage | AssistantMessage | ReasoningMessage) & { content: string };

export function messageIdOf(sessionId: string, item: Item): string {
  return `msg_${sessionId.slice(0, 16)}_${item.id}`;
}

export function textOf(id: string, { content, state }: Item): TextMessage | undefined {
  if (content.case === "reasoning") return { id, role: "reasoning", content: content.value.text };
  if (content.case !== "message" || state === ItemState.QUEUED || state === ItemState.WITHDRAWN) return undefined;
  return { id, role: content.value.role === Role.USER ? "user" : "assistant", content: content.value.text };
}

/** AG-UI cannot mark an activity as unfinished, so a widget is one only when its props are whole and valid. */
export function activityOf(id: string, { content: { case: kind, value }, state }: Item): ActivityMessage | undefined {
  const activity = (activityType: string, content: object): ActivityMessage => ({
    id,
    role: "activity",
    activityType,
    content,
  });
  if (state !== ItemState.COMPLETE) return undefined;
  if (kind === "widget") return activity(value.name, JSON.parse(value.propsJson));
  if (kind === "source") return activity("sidecall.source", { url: value.url, title: value.title });
  if (kind !== "notice") return undefined;
  const isRunError = value.kind === NoticeKind.RUN_FAILED || value.kind === NoticeKind.LIMIT_REACHED;
  return isRunError ? undefined : activity("sidecall.notice", { text: value.text });
}

export function resultOf(toolCallId: string, { callId, result, reason, state }: ToolCall): ToolMessage {
  const metadata = { state: ToolCallState[state].toLowerCase() };
  return { id: `${callId}_result`, role: "tool", toolCallId, content: result?.value.value ?? reason, metadata };
}
