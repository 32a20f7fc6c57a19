import { briefTries, type RequestOf } from "./api.js";
import { hasReason, isFinal, mayPass } from "./errors.js";
import type { Attachment } from "./state.js";

/** Names a conversation, whether or not it has a session yet. */
export interface ConversationId {
  /** Made by the client. It names the session until the server has given its id. */
  key: string;
  sessionId?: string;
}

/** After this, the person may no longer want a command sent. */
export const maxAgeMs = 10 * 60_000;
/** A message this new was typed by whoever is at the screen now. */
export const justWrittenMs = 2_000;

type CommandName =
  | "sendMessage"
  | "sendAction"
  | "stopRun"
  | "decideApproval"
  | "submitToolResult"
  | "releaseToolCall"
  | "regenerate"
  | "requestHandoff"
  | "cancelHandoff"
  | "removeQueued"
  | "cancelCall"
  | "setFeedback"
  | "undoStateCall"
  | "updateManifest";

/** A request, less what is filled in each time that it is sent. It is plain JSON, so that it can be stored. */
export type Command = {
  [Name in CommandName]: { method: Name; fields: RequestOf<Name>; attachments?: readonly Attachment[] };
}[CommandName];

export function isSameConversation(one: ConversationId, other: ConversationId): boolean {
  return one.key === other.key || (one.sessionId !== undefined && one.sessionId === other.sessionId);
}

/** A new message, and not an edit. */
export function isMessage({ method, fields }: Command): boolean {
  return method === "sendMessage" && !fields.replacesItemId;
}

/** What the chat shows until the timeline has it. */
export function isInput(command: Command): boolean {
  return isMessage(command) || command.method === "sendAction";
}

/** What the page reports of a call. It stays true however late it comes. */
export function isReport({ method }: Command): boolean {
  return method === "submitToolResult" || method === "releaseToolCall";
}

/** Whether it goes however late, and after a sign-out. What has happened must be reported, and a run stopped. */
export function mustArrive(command: Command): boolean {
  return isReport(command) || command.method === "stopRun";
}

/** Whether it goes ahead of messages that are waiting. These name what they act on, so no other user can use them. */
export function isUrgent(command: Command): boolean {
  return isReport(command) || ["decideApproval", "stopRun", "cancelCall"].includes(command.method);
}

/** Whether it is stored, and tried on after its caller has been told of a failure. A late edit would surprise. */
export function isKept(command: Command): boolean {
  // A Stop that names no turn would end whichever it found.
  if (command.method === "stopRun") return command.fields.turnId !== undefined;
  return isInput(command) || isUrgent(command);
}

/** The call that a person's decision, a cancellation or a result is for. */
export function answeredCall({ method, fields }: Command): string | undefined {
  return method === "decideApproval" || method === "submitToolResult" || method === "cancelCall"
    ? fields.callId
    : undefined;
}

/** Whether `later` must wait for `earlier`, which is in the same conversation. */
export function waitsFor(later: Command, earlier: Command): boolean {
  const callId = answeredCall(later);
  return !isUrgent(later) || (callId !== undefined && callId === answeredCall(earlier));
}

/** What becomes of a command after so many failed tries: another while its caller waits, more after telling them, or none. */
export function verdictOn(command: Command, error: unknown, failures: number): "retry" | "wait" | "fail" {
  if (isFinal(error) || hasReason(error, "expired") || (isUrgent(command) && hasReason(error, "user-changed")))
    return "fail";
  if (failures < briefTries && mayPass(error)) return "retry";
  // A proxy's or the server's objection may be to this one text, which must not hold up the rest.
  return !isReport(command) && hasReason(error, "forbidden", "server-error") ? "fail" : "wait";
}
