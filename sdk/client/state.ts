import type { Mention } from "../contract/mention.js";
import type { JsonObject } from "../contract/schema.js";
import type { StateScope } from "../contract/state.js";
import type { ToolEffect, ToolMode } from "../contract/tool.js";
import type { FileProblem } from "../files/problems.js";
import type { Consent } from "./approvals.js";

/** What the store holds. It is plain data, and whatever has not changed keeps its identity. */
export interface ChatState {
  /** Undefined until the first message has reached the server. */
  sessionId: string | undefined;
  /** Changes when another conversation takes this one's place, as `sessionId` may not. It suits React's `key`. */
  conversationKey: string;
  /** Empty until the first message has reached the server. */
  title: string;
  /** Oldest first. Queued messages come last. */
  items: readonly ChatItem[];
  /** Messages and widget actions that are not in `items` yet, oldest first. */
  outbox: readonly OutgoingMessage[];
  /** The ids of the calls whose approval, denial or answer is on its way. */
  answering: readonly string[];
  /** What is typed and not sent, in this conversation. */
  draft: string;
  /** What the user has chosen from menus, and still stands in the draft. */
  mentions: readonly Mention[];
  /** The files that will go with the draft. */
  files: readonly DraftFile[];
  /** Changes when the user does, or may have. It suits React's `key` for whatever shows a user's data. */
  userKey: string;
  /** Whether `loadOlder` has more to load. */
  hasOlder: boolean;
  run: RunStatus;
  /** What the user might say next, a moment after an answer, if the agent has a `helperModel`. */
  followUps: readonly string[];
  /** Set while a person is awaited, or answers in the model's place. */
  handoff: Handoff | undefined;
  /** The sessions with news that the user has not seen, newest first and up to 100. Current during `watchThreads`. */
  unread: readonly string[];
  /** Changes when the list of conversations does, during `watchThreads`. */
  threadsVersion: string;
  connection: ConnectionStatus;
  /** Why the connection was refused or the last command failed. The next command clears it. */
  error: string | undefined;
  cause: Cause | undefined;
  isOpen: boolean;
}

export interface Handoff {
  status: "waiting" | "held";
  /** The name of the person who holds it. */
  operator: string | undefined;
}

export type RunStatus = "idle" | "running" | "waiting" | "completed" | "failed" | "stopped";

/** "idle" while there is nothing to follow, and "refused" when trying again would not help. */
export type ConnectionStatus = "idle" | "connecting" | "live" | "reconnecting" | "refused";

export interface OutgoingMessage {
  requestId: string;
  text: string;
  attachments?: readonly Attachment[];
  mentions?: readonly Mention[];
  /** Set if this is a widget's action. `text` is then its name. */
  action?: { widgetId: number; name: string; payload: unknown };
  /** A waiting message keeps its place and goes by itself. A failed one goes only by `resend`. */
  status: "sending" | "waiting" | "failed";
  /** Why it is waiting or has failed. `resend` tries again now, and `discard` gives it up. */
  error?: string;
  cause?: Cause;
}

/** What is behind an error, where a UI can put that in its own words. */
export interface Cause {
  kind:
    | "unreachable"
    | "unauthenticated"
    | "rate-limited"
    | "reloaded"
    | "expired"
    | "stopped"
    | "user-changed"
    | "busy"
    | "too-long"
    | "blocked"
    | "invalid"
    | "outdated"
    | "forbidden"
    | "server-error";
  /** The app's own words for the user, from a guard or from a rule in a schema. */
  userMessage?: string;
  /** For "invalid": the member that the schema refused, such as a field of a form. */
  invalidField?: string;
  /** For a text that is "too-long": how many characters must go. */
  excessLength?: number;
  /** Finds the cause in the server's log. */
  errorId?: string;
  /** For "rate-limited": when to try again, in milliseconds since 1970. */
  retryTime?: number;
}

export interface DraftFile {
  id: string;
  file: File;
  /** What is uploaded, once it has been made: a photo scaled down, or the text of a Word or Excel file. */
  ready?: File;
  /** How much has been uploaded, from 0 to 1. */
  share: number;
  /** Set once the server has it. */
  attachment?: Attachment;
  /** Why it cannot be sent: what it is, or the limit that it is over, alone or with the files before it. */
  problem?: FileProblem | "file-too-large" | "files-too-large" | "texts-too-large" | "too-many-files";
  /** The format that the problem is about, such as "HEIC". */
  format?: string;
  /** Set for an encrypted PDF. It can be sent, and the model cannot read it if it needs a password. */
  mayBeLocked?: true;
  /** Why its upload failed. `retryFile` tries again. */
  error?: string;
  cause?: Cause;
}

export interface Thread {
  sessionId: string;
  title: string;
  run: RunStatus;
  /** In milliseconds since 1970. */
  updateTime: number;
  /** Set if it has news that the user has not seen. */
  unread?: true;
}

export interface ThreadPage {
  /** Most recently updated first. */
  threads: Thread[];
  /** Gives the next page to `listThreads`. Empty if there is none. */
  nextPageToken: string;
}

export type ChatItem = MessageItem | ReasoningItem | ToolCallItem | WidgetItem | ActionItem | NoticeItem | SourceItem;

export type ItemStatus = "streaming" | "complete" | "interrupted" | "failed" | "queued" | "withdrawn";

interface BaseItem {
  id: number;
  /** The id of the message or action that began this item's turn. */
  turnId: number;
  /** Set if the app's backend or a handoff added it. */
  posted?: true;
  /** Set if a subagent made it. `callItemId` is the `id` of the call that the subagent works for. */
  child?: { callItemId: number; agent: string; title: string };
  feedback?: Feedback;
}

export interface Feedback {
  rating: "up" | "down";
  comment?: string;
}

/** A file that the server has. `readAttachment` gives its bytes. */
export interface Attachment {
  id: string;
  name: string;
  /** Read from the bytes, by the server. */
  mediaType: string;
  size: number;
}

export interface MessageItem extends BaseItem {
  type: "message";
  status: ItemStatus;
  role: "user" | "assistant";
  text: string;
  /** The name of the person who wrote it in the assistant's place. */
  operator?: string;
  /** What the user sent, or the model made. Undefined if there are none. */
  attachments?: readonly Attachment[];
  /** What the user chose from menus. Undefined if there are none. */
  mentions?: readonly Mention[];
  /** As it was given to `send`. */
  metadata?: JsonObject;
  /** Where the provider cites sources, in order. The source's number replaces the code points from `start` to `end`. */
  citations?: { sourceId: number; start: number; end: number }[];
  /** Its text goes on from the assistant's message before it, perhaps in the middle of a sentence. */
  continues?: boolean;
}

export interface ReasoningItem extends BaseItem {
  type: "reasoning";
  status: ItemStatus;
  text: string;
}

export type ToolCallStatus =
  | "preparing"
  | "awaiting-approval"
  | "requested"
  | "executing"
  | "succeeded"
  | "failed"
  | "denied"
  | "cancelled"
  | "timed-out"
  | "outcome-unknown";

export interface ToolCallItem extends BaseItem, Consent {
  type: "tool";
  status: ToolCallStatus;
  callId: string;
  name: string;
  /** The tool's label, or else its name. */
  title: string;
  /** Undefined if the model called a tool that the agent does not have. */
  mode: ToolMode | undefined;
  effect: ToolEffect;
  /** Validated from "awaiting-approval" on. Before that, or if it never got there, as much as could be read. */
  input: JsonObject;
  /** Undefined if the tool returned nothing, or runs on the server and may not be shown. */
  result: unknown;
  /** Set if the model's call was cut off or refused, so that it never ran and `input` was never validated. */
  invalid?: true;
  /** Why it did not succeed, as the model is told. */
  reason: string | undefined;
  /** The message of the app's `ToolError`, which is for the user too. */
  userMessage?: string;
  /** Finds the cause of a failure in the server's log. */
  errorId?: string;
  /** Set on a cancelled call that has not run yet, and that the model may make again. */
  cancelCause?: "new-message" | "page-moved";
  /** Set if the call outlasts its turn: it is in the background, is deferred, or is a reminder. `cancelCall` ends it. */
  outlasts?: true;
  /** How far an executing backend call has got. `share` is from 0 to 1. */
  progress?: { share?: number; text: string };
  /** For a reminder: when it is due, in milliseconds since 1970. */
  dueTime?: number;
  /** Set while a backend tool waits for the user's answer, and on one that was cut off during that wait. */
  awaitsAnswer?: true;
  /** What the person decided, if they were asked. */
  approved: boolean | undefined;
  /**
   * What the call's subagent has written, as reasoning, and the calls that it has run on the server unasked. Its other
   * calls and its widgets are among the state's `items`.
   */
  activity?: readonly ChatItem[];
  /** Set if the call edits a shared state. `readVersion` is the version that the model had read. */
  stateCall?: { name: string; scope: StateScope; readVersion: number; undone: boolean };
  /** Set if this is a question from a backend tool that is running. Its result must fit `schema`, a JSON Schema. */
  form?: {
    message: string;
    schema: JsonObject;
    /** A page that the person is asked to visit before they answer. */
    url?: string;
    /** If it is asked again because its answer was refused: the member at fault. */
    invalidField?: string;
  };
}

export interface WidgetItem extends BaseItem {
  type: "widget";
  status: ItemStatus;
  name: string;
  /** Validated once the status is "complete". Before that, as much as has arrived. */
  props: JsonObject;
}

export interface ActionItem extends BaseItem {
  type: "action";
  status: ItemStatus;
  widgetId: number;
  widgetName: string;
  name: string;
  payload: unknown;
}

export interface SourceItem extends BaseItem {
  type: "source";
  status: ItemStatus;
  /** An http or https URL, one that is relative to the page, or empty. */
  url: string;
  /** May be empty if there is a URL. */
  title: string;
  /** Of a source that a tool added: a message cites it by writing "[^label]". */
  label?: string;
}

export interface NoticeItem extends BaseItem {
  type: "notice";
  kind:
    | "run-failed"
    | "answer-cut"
    | "limit-reached"
    | "attachment-unread"
    | "call-ended"
    | "call-stands"
    | "handoff-requested"
    | "handoff-unanswered"
    | "handoff-cancelled"
    | "operator-joined"
    | "operator-left"
    | undefined;
  /** In English, and often for a developer. A notice with no `kind` is the app's own. */
  text: string;
  /** More about a failed run or a cut answer, where that changes what the user should do. */
  cause?: "too-long" | "filtered" | "partly-done" | "step-limit" | "agent-gone" | "files-lost";
  /** For "attachment-unread". */
  fileNames?: readonly string[];
  /** Who has joined or left. */
  operator?: string;
  /** Finds the cause in the server's log. */
  errorId: string | undefined;
  /** For "call-ended", the background call, with a reminder's text. For "call-stands", the call that an edit removed. */
  endedCall?: Pick<ToolCallItem, "callId" | "title" | "status" | "awaitsAnswer"> & { reminder: string };
  /** For "limit-reached", and some of "run-failed": when to try again, in milliseconds since 1970. */
  retryTime?: number;
}
