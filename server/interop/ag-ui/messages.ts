import type { ActivityMessage, AssistantMessage, ReasoningMessage, ToolMessage, UserMessage } from "@ag-ui/core";
import {
  type Attachment,
  type Item,
  ItemState,
  type Message,
  NoticeKind,
  Role,
} from "../../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { unreachable } from "../../engine/items.js";

// Items, as AG-UI's messages.

export type TextMessage = (UserMessage | AssistantMessage | ReasoningMessage) & { content: string };

export function messageIdOf(sessionId: string, item: Pick<Item, "id">): string {
  return `msg_${sessionId.slice(0, 16)}_${item.id}`;
}

export function textOf(id: string, { content, state }: Item): TextMessage | undefined {
  if (content.case === "reasoning") return { id, role: "reasoning", content: content.value.text };
  if (content.case !== "message" || state === ItemState.QUEUED || state === ItemState.WITHDRAWN) return undefined;
  if (madeFileOf(content.value)) return undefined;
  const { role, text, operatorName: name } = content.value;
  return { id, role: role === Role.USER ? "user" : "assistant", content: text, ...(name && { name }) };
}

/** AG-UI cannot mark an activity as unfinished, so a widget is one only when its props are whole and valid. */
export function activityOf(sessionId: string, item: Item): ActivityMessage | undefined {
  const { content, state } = item;
  const activity = (activityType: string, shown: object): ActivityMessage => ({
    id: messageIdOf(sessionId, item),
    role: "activity",
    activityType,
    content: shown,
  });
  if (state !== ItemState.COMPLETE) return undefined;
  switch (content.case) {
    case "widget":
      return activity(content.value.name, JSON.parse(content.value.propsJson));
    case "source":
      return activity("sidecall.source", { url: content.value.url, title: content.value.title });
    case "notice": {
      const { kind, text } = content.value;
      const isRunError = kind === NoticeKind.RUN_FAILED || kind === NoticeKind.LIMIT_REACHED;
      return isRunError ? undefined : activity("sidecall.notice", { text });
    }
    case "message": {
      const { id: attachmentId, name, mediaType, size } = madeFileOf(content.value) ?? {};
      return attachmentId ? activity("sidecall.file", { sessionId, attachmentId, name, mediaType, size }) : undefined;
    }
    case "reasoning":
    case "toolCall":
    case "action":
    case undefined:
      return undefined;
    default:
      return unreachable(content);
  }
}

/** An assistant's message in AG-UI holds only text. */
function madeFileOf({ role, attachments }: Message): Attachment | undefined {
  return role === Role.ASSISTANT ? attachments[0] : undefined;
}

export function resultOf(toolCallId: string, { callId, result, reason, state }: ToolCall): ToolMessage {
  const metadata = { state: ToolCallState[state].toLowerCase() };
  return { id: `${callId}_result`, role: "tool", toolCallId, content: result?.value.value ?? reason, metadata };
}
