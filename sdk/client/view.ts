import { HandoffState, type Handoff as WireHandoff } from "../../gen/ts/sidecall/v1/handoff_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type StateCall, StateScope } from "../../gen/ts/sidecall/v1/state_pb.js";
import {
  type EndedCall,
  type Item,
  ItemState,
  NoticeCause,
  NoticeKind,
  Rating,
  Role,
  type Attachment as WireAttachment,
} from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { CancelCause, type ToolCall, ToolCallState, type ToolResult } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { WidgetPatch } from "../../gen/ts/sidecall/v1/widget_pb.js";
import { mentionsFromWire } from "../contract/mention.js";
import { isJsonObject, type JsonObject } from "../contract/schema.js";

import { nameOf, wireEffects, wireModes, wireStateScopes } from "../contract/wire-names.js";

import { wordsFromName } from "../contract/words.js";
import { isSettled } from "../timeline/calls.js";
import { applyPatches } from "../timeline/patches.js";
import { consentOf } from "./approvals.js";
import { withActivity } from "./child-activity.js";
import { createPartialJsonParser, type PartialJsonParser } from "./partial-json.js";
import type {
  Attachment,
  ChatItem,
  Handoff,
  ItemStatus,
  NoticeItem,
  RunStatus,
  ToolCallItem,
  ToolCallStatus,
} from "./state.js";

const itemStates: Record<ItemStatus, ItemState> = {
  streaming: ItemState.STREAMING,
  complete: ItemState.COMPLETE,
  interrupted: ItemState.INTERRUPTED,
  failed: ItemState.FAILED,
  queued: ItemState.QUEUED,
  withdrawn: ItemState.WITHDRAWN,
};

const callStates: Record<ToolCallStatus, ToolCallState> = {
  preparing: ToolCallState.PREPARING,
  "awaiting-approval": ToolCallState.AWAITING_APPROVAL,
  requested: ToolCallState.REQUESTED,
  executing: ToolCallState.EXECUTING,
  succeeded: ToolCallState.SUCCEEDED,
  failed: ToolCallState.FAILED,
  denied: ToolCallState.DENIED,
  cancelled: ToolCallState.CANCELLED,
  "timed-out": ToolCallState.TIMED_OUT,
  "outcome-unknown": ToolCallState.OUTCOME_UNKNOWN,
};

const runStates: Record<RunStatus, RunState> = {
  idle: RunState.UNSPECIFIED,
  running: RunState.RUNNING,
  waiting: RunState.WAITING,
  completed: RunState.COMPLETED,
  failed: RunState.FAILED,
  stopped: RunState.STOPPED,
};

const noticeKinds = {
  "run-failed": NoticeKind.RUN_FAILED,
  "answer-cut": NoticeKind.ANSWER_CUT,
  "limit-reached": NoticeKind.LIMIT_REACHED,
  "attachment-unread": NoticeKind.ATTACHMENT_UNREAD,
  "call-ended": NoticeKind.CALL_ENDED,
  "call-stands": NoticeKind.CALL_STANDS,
  "handoff-requested": NoticeKind.HANDOFF_REQUESTED,
  "handoff-unanswered": NoticeKind.HANDOFF_UNANSWERED,
  "handoff-cancelled": NoticeKind.HANDOFF_CANCELLED,
  "operator-joined": NoticeKind.OPERATOR_JOINED,
  "operator-left": NoticeKind.OPERATOR_LEFT,
};

const noticeCauses = {
  "too-long": NoticeCause.TOO_LONG,
  filtered: NoticeCause.FILTERED,
  "partly-done": NoticeCause.PARTLY_DONE,
  "step-limit": NoticeCause.STEP_LIMIT,
  "agent-gone": NoticeCause.AGENT_GONE,
  "files-lost": NoticeCause.FILES_LOST,
};

const cancelCauses = { "new-message": CancelCause.NEW_MESSAGE, "page-moved": CancelCause.PAGE_MOVED };

export const wireRatings = { up: Rating.UP, down: Rating.DOWN };

export function attachmentOf({ id, name, mediaType, size }: WireAttachment): Attachment {
  return { id, name, mediaType, size };
}

export function runStatusOf(state: RunState = RunState.UNSPECIFIED): RunStatus {
  return nameOf(runStates, state) ?? "idle";
}

const handoffs = new WeakMap<WireHandoff, Handoff>();

/** Undefined unless it is open. The same one always gives the same object. */
export function handoffOf(handoff: WireHandoff | undefined): Handoff | undefined {
  const status = handoff && nameOf({ waiting: HandoffState.WAITING, held: HandoffState.HELD }, handoff.state);
  if (!status) return undefined;
  if (!handoffs.has(handoff)) handoffs.set(handoff, { status, operator: handoff.operatorName || undefined });
  return handoffs.get(handoff);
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
    const streaming = item.state === ItemState.STREAMING;
    // The item that ends a stream holds validated text, which need not extend what was streamed.
    if (!streaming) readings.delete(item.id);
    if (item.state === ItemState.COMPLETE) return JSON.parse(text);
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
    const { id, turnId, content, posted, feedback, child } = item;
    const rating = feedback && nameOf(wireRatings, feedback.rating);
    const base = {
      id,
      turnId,
      ...(posted && { posted }),
      ...(child && { child: { callItemId: child.callItemId, agent: child.agent, title: child.title } }),
      ...(rating && { feedback: { rating, comment: feedback.comment } }),
    };
    const status = nameOf(itemStates, item.state) ?? "complete";
    switch (content.case) {
      case "message": {
        const { role, text, attachments, metadataJson, operatorName: operator, citations, continues } = content.value;
        const cited = citations.length > 0 && {
          citations: citations.map(({ sourceId, start, end }) => ({ sourceId, start, end })),
        };
        const files = attachments.length > 0 && { attachments: attachments.map(attachmentOf) };
        const rest = {
          text,
          ...files,
          ...(content.value.mentions.length > 0 && { mentions: mentionsFromWire(content.value.mentions) }),
          ...(operator && { operator }),
          ...cited,
          ...(continues && { continues }),
          ...(metadataJson && { metadata: JSON.parse(metadataJson) }),
        };
        return { type: "message", ...base, status, role: role === Role.USER ? "user" : "assistant", ...rest };
      }
      case "reasoning":
        return { type: "reasoning", ...base, status, text: content.value.text };
      case "toolCall": {
        const call = content.value;
        const cancelCause = nameOf(cancelCauses, call.cancelCause);
        return {
          type: "tool",
          ...base,
          status: nameOf(callStates, call.state) ?? (isSettled(call) ? "outcome-unknown" : "preparing"),
          callId: call.callId,
          name: call.name,
          title: call.title || call.name,
          mode: nameOf(wireModes, call.mode),
          effect: nameOf(wireEffects, call.effect) ?? "mutating",
          input: readJson(item, call.inputJson),
          result: valueOfResult(call.result),
          reason: call.reason || undefined,
          ...(call.reasonIsForUser && { userMessage: call.reason.replace(` (error ${call.errorId})`, "") }),
          ...(call.errorId && { errorId: call.errorId }),
          approved: call.approval?.approved,
          ...consentOf(call),
          ...((status === "failed" || status === "interrupted") && !item.abridged && { invalid: true }),
          ...(cancelCause && { cancelCause }),
          ...waitOf(call),
          // Of a subagent's edits, only what it has saved to a memory reaches this page's states.
          ...(call.stateCall &&
            (!item.child || (call.stateCall.scope === StateScope.USER && call.state === ToolCallState.SUCCEEDED)) && {
              stateCall: stateCallOf(call.stateCall),
            }),
          ...(call.form && {
            form: {
              message: call.form.message,
              schema: JSON.parse(call.form.schemaJson),
              url: call.form.url || undefined,
              ...(call.form.invalidField && { invalidField: call.form.invalidField }),
            },
          }),
        };
      }
      case "widget": {
        const { name, propsJson, patches } = content.value;
        return { type: "widget", ...base, status, name, props: readJson(item, propsJson, patches) };
      }
      case "action": {
        const { widgetId, widgetName, name, payloadJson } = content.value;
        return { type: "action", ...base, status, widgetId, widgetName, name, payload: JSON.parse(payloadJson) };
      }
      case "source": {
        const { url, title, label } = content.value;
        return { type: "source", ...base, status, url, title, ...(label && { label }) };
      }
      case "notice": {
        const { kind, text, errorId, retryTime, endedCall, fileNames } = content.value;
        const cause = nameOf(noticeCauses, content.value.cause);
        // It is there for the model. The user has just seen the call's own card change.
        if (endedCall?.state === ToolCallState.CANCELLED) return undefined;
        return {
          type: "notice",
          ...base,
          kind: nameOf(noticeKinds, kind),
          text,
          ...(cause && { cause }),
          ...(fileNames.length > 0 && { fileNames }),
          errorId: errorId || undefined,
          ...(endedCall && { endedCall: endedCallOf(endedCall) }),
          ...(content.value.operatorName && { operator: content.value.operatorName }),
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
      if (!known.has(item)) known.set(item, viewOf(item));
      return known.get(item);
    });
    lastItems = items;
    const placed: ChatItem[] = [];
    const queued: ChatItem[] = [];
    lastViews.forEach((view, index) => {
      if (view) (items[index]?.state === ItemState.QUEUED ? queued : placed).push(view);
    });
    const next = withActivity(placed.concat(queued));
    if (next.length !== shown.length || next.some((view, index) => view !== shown[index])) shown = next;
    return shown;
  };
}

function waitOf({ background, deferred, progress, dueTime, awaitsAnswer }: ToolCall): Partial<ToolCallItem> {
  return {
    ...((background || deferred) && { outlasts: true }),
    ...(progress && { progress: { share: progress.share, text: progress.text } }),
    ...(dueTime && { dueTime: Number(dueTime.seconds) * 1_000 }),
    ...(awaitsAnswer && { awaitsAnswer }),
  };
}

function endedCallOf({
  callId,
  name,
  title,
  summary,
  state,
  reminder,
  awaitsAnswer,
}: EndedCall): NoticeItem["endedCall"] {
  return {
    callId,
    title: summary || title || wordsFromName(name),
    status: nameOf(callStates, state) ?? "outcome-unknown",
    reminder,
    ...(awaitsAnswer && { awaitsAnswer }),
  };
}

function stateCallOf({ name, scope, readVersion, undone }: StateCall): ToolCallItem["stateCall"] {
  return { name, scope: nameOf(wireStateScopes, scope) ?? "session", readVersion, undone };
}

function valueOfResult(result: ToolResult | undefined): unknown {
  return result?.value.case === "json" ? JSON.parse(result.value.value) : result?.value.value;
}
