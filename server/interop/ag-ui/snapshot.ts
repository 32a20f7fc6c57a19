import { EventType, type Message, type MessagesSnapshotEvent } from "@ag-ui/core";
import type { Session } from "../../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, ItemState } from "../../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolMode } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled } from "../../../sdk/timeline/calls.js";
import { mergeItems } from "../../../sdk/timeline/reducer.js";
import type { SessionClient } from "../../commands/local-client.js";
import { contentBytes, wireSizeOf } from "../../sizes.js";
import { type FrontEnd, ownNameOf } from "./front-end.js";
import { activityOf, messageIdOf, resultOf, textOf } from "./messages.js";

// AG-UI has one way to take something back or to fill a gap: a snapshot of the whole thread.

/** Whether the front end has all of the latest turn, so that it needs only what happens next. */
export function isUpToDate(front: FrontEnd, { items, run }: Session): boolean {
  return items.every((item) => {
    const call = callOf(item);
    // A background call may have ended since its turn, and a person may have written in one.
    const mayBeNews = item.posted || (call?.background && front.toolCallIds.has(call.callId));
    if (item.id < (run?.turnId ?? 0) && !mayBeNews) return true;
    if (item.state === ItemState.STREAMING) return false;
    // CopilotKit records a person's approval as the call's result, where the real one belongs.
    if (call?.mode === ToolMode.BACKEND) return front.results.has(call.callId) === isSettled(call);
    const text = textOf(messageIdOf(front.sessionId, item), item);
    return text?.role !== "assistant" || (front.messages.get(text.id)?.content ?? "") === text.content;
  });
}

/** As far back as one event can carry. */
export async function wholeTimeline(
  client: SessionClient,
  session: Pick<Session, "id" | "olderPageToken"> & { items: readonly Item[] },
): Promise<readonly Item[]> {
  let { items, olderPageToken: pageToken } = session;
  for (let room = contentBytes - wireSizeOf(items); pageToken; ) {
    const page = await client.listItems({ sessionId: session.id, pageToken, pageSize: 200 });
    room -= wireSizeOf(page.items);
    if (room < 0) break;
    items = mergeItems(items, page.items);
    pageToken = page.olderPageToken;
  }
  return items;
}

export function snapshotOf(front: FrontEnd, items: readonly Item[]): MessagesSnapshotEvent {
  const held = [...front.messages.values()];
  const messages: Message[] = held.filter(({ role }) => role === "system" || role === "developer");
  for (const item of items) messages.push(...messagesOf(front, item));
  // The official client drops stale reasoning only if the snapshot has some.
  if (!messages.some(({ role }) => role === "reasoning")) {
    for (const { id, role } of held) if (role === "reasoning") messages.push({ id, role, content: "" });
  }
  // It has just been sent, and may be later than these items.
  const { unanswered } = front;
  if (unanswered && !messages.some(({ id }) => id === unanswered.id)) messages.push(unanswered);
  const metadata = { "@ag-ui/client": { authoritativeActivityTypes: null } };
  return { type: EventType.MESSAGES_SNAPSHOT, messages, metadata };
}

function messagesOf(front: FrontEnd, item: Item): Message[] {
  const id = messageIdOf(front.sessionId, item);
  const { content, requestId, state } = item;
  if (content.case === "toolCall") return callMessages(front, id, content.value);
  const text = textOf(id, item);
  if (content.case === "message" && text?.role === "user") {
    const own = front.messages.get(requestId);
    // Only the front end's copy has the files.
    if (own?.role === "user" && content.value.attachments.length > 0) return [own];
    return [{ ...text, id: own?.id ?? (requestId || id) }];
  }
  // What is still being written starts again after the snapshot.
  if (text) return text.content ? [state === ItemState.STREAMING ? { ...text, content: "" } : text] : [];
  const activity = activityOf(front.sessionId, item);
  return activity ? [activity] : [];
}

function callMessages(front: FrontEnd, id: string, call: ToolCall): Message[] {
  const { toolCallIds, results } = front;
  const { callId, inputJson, form } = call;
  const name = ownNameOf(front, call.name);
  // A front end runs any call of its own that has no result.
  if (form || !(toolCallIds.has(callId) || isSettled(call))) return [];
  const toolCallId = toolCallIds.get(callId) ?? callId;
  const result = results.get(callId) ?? (isSettled(call) ? resultOf(toolCallId, call) : undefined);
  const toolCalls = [{ id: toolCallId, type: "function", function: { name, arguments: inputJson } } as const];
  return [{ id, role: "assistant", toolCalls }, ...(result ? [result] : [])];
}
