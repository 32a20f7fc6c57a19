import type { ActionItem, ChatItem, ChatState, MessageItem, OutgoingMessage } from "./state.js";
import type { ChatOverlayClient } from "./types.js";

/** Sends what Stop withdrew, as a new message or action. */
export function sendAgain(overlay: ChatOverlayClient, item: MessageItem | ActionItem): Promise<void> {
  if (item.type === "action") return overlay.sendAction(item.widgetId, item.name, item.payload);
  return overlay.send(item.text, { attachments: item.attachments, mentions: item.mentions, metadata: item.metadata });
}

/** Whether the same has been sent since, from any tab. */
export function wasSentAgain({ items, outbox }: ChatState, item: MessageItem | ActionItem): boolean {
  const later = [...items.filter(({ id }) => id > item.id), ...outbox];
  return later.some((other) => contentOf(other) === contentOf(item));
}

function contentOf(input: ChatItem | OutgoingMessage): string | undefined {
  if ("type" in input && input.type !== "action" && !(input.type === "message" && input.role === "user")) return;
  const action = "widgetId" in input ? input : (input as OutgoingMessage).action;
  if (action) return JSON.stringify([action.widgetId, action.name, action.payload ?? {}]);
  const { text, attachments = [] } = input as MessageItem | OutgoingMessage;
  return JSON.stringify([text, attachments.map(({ id }) => id)]);
}
