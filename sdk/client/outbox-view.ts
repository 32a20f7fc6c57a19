import type { SendMessageRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { mentionsFromWire } from "../contract/mention.js";
import { answeredCall, isInput, isSameConversation } from "./commands.js";
import type { Conversation } from "./conversation.js";
import type { Entry, Outbox } from "./outbox.js";
import type { ChatState, OutgoingMessage } from "./state.js";

type Shown = Pick<ChatState, "outbox" | "answering">;

/** Takes out of the outbox what the timeline now shows, or would show if it reached back that far. */
export function removeArrived(outbox: Outbox, conversation: Conversation): void {
  outbox.noteSession(conversation.bookmark);
  for (const entry of outbox.entries()) {
    const isHere = isSameConversation(entry.conversation, conversation.bookmark);
    // An item can come before the reply does, and without one.
    const hasItem =
      isHere &&
      isInput(entry.command) &&
      conversation.timeline().items.some(({ requestId }) => requestId === entry.requestId);
    if (hasItem || (entry.status === "delivered" && !(isHere && conversation.isBehind()))) outbox.arrived(entry);
  }
}

/** Gives the function that reads the store's part of the outbox. What has not changed keeps its identity. */
export function createOutboxView(outbox: Outbox): (conversation: Conversation) => Shown {
  let last = { json: "[[],[]]", shown: { outbox: [], answering: [] } as Shown };
  return ({ bookmark }) => {
    // A conversation that never got a session is in no list, so what failed in it shows in each new one.
    const isStranded = ({ conversation, status }: Entry): boolean =>
      status === "failed" && !conversation.sessionId && !bookmark.sessionId;
    const entries = outbox
      .entries()
      .filter((entry) => isSameConversation(entry.conversation, bookmark) || isStranded(entry));
    const messages = entries.filter(({ command }) => isInput(command)).map(outgoingFrom);
    const answering = entries.flatMap(({ command }) => answeredCall(command) ?? []);
    const json = JSON.stringify([messages, answering]);
    if (json !== last.json) last = { json, shown: { outbox: messages, answering } };
    return last.shown;
  };
}

function outgoingFrom({ requestId, command, status: given, failure }: Entry): OutgoingMessage {
  const status = given === "delivered" ? "sending" : given;
  const { method, fields, attachments } = command;
  if (method !== "sendAction") {
    const { text, mentions } = fields as SendMessageRequest;
    return { requestId, status, text, attachments, mentions: mentions && mentionsFromWire(mentions), ...failure };
  }
  const { widgetId = 0, name = "", payloadJson } = fields;
  return {
    requestId,
    status,
    text: name,
    action: { widgetId, name, payload: JSON.parse(payloadJson || "{}") },
    ...failure,
  };
}
