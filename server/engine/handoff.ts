import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { Code } from "@connectrpc/connect";
import { type HandoffControl, HandoffControlSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Handoff, HandoffOrigin, HandoffSchema, HandoffState } from "../../gen/ts/sidecall/v1/handoff_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { ItemState, NoticeKind, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { Refusal } from "../refusal.js";
import type { Change } from "./change.js";
import { cancelChildren } from "./children.js";
import { post } from "./post.js";
import { beginRun, handedToPerson, isActive, queueOf, stopRun, submitInput } from "./run.js";
import { hasOpenHandoff } from "./state.js";
import { endWrapUp } from "./wrap-up.js";

// A person takes the turn. What a handoff adds to the timeline is posted, so the model reads it and no edit removes it.

interface HandoffRequest {
  origin: HandoffOrigin;
  reason: string;
  waitMs: number;
}

interface Hold {
  holdId: string;
  holdMs: number;
  operatorName: string;
}

const notices = {
  [NoticeKind.HANDOFF_REQUESTED]: () => "Waiting for a person to join.",
  [NoticeKind.OPERATOR_JOINED]: (name: string) => `${name} has joined the conversation.`,
  [NoticeKind.OPERATOR_LEFT]: (name: string) => `${name} has left the conversation.`,
  [NoticeKind.HANDOFF_UNANSWERED]: () => "Nobody is available right now. The assistant can go on helping.",
  [NoticeKind.HANDOFF_CANCELLED]: () => "No longer waiting for a person.",
};

/** The model's own request lets the other calls of its step end. The user's is a Stop. */
export function awaitOperator(change: Change, { origin, reason, waitMs }: HandoffRequest): void {
  if (hasOpenHandoff(change.state)) return;
  setHandoffControl(change, { waitMs });
  if (origin !== HandoffOrigin.MODEL) interrupt(change);
  beginWait(change, begun(change, origin, reason));
}

export function cancelWait(change: Change): void {
  if (change.state.handoff?.state !== HandoffState.WAITING) return;
  postNotice(change, NoticeKind.HANDOFF_CANCELLED);
  close(change, HandoffState.CANCELLED);
}

export function takeOver(change: Change, { holdId, holdMs, operatorName }: Hold): void {
  if (change.state.identity?.parent) {
    throw new Refusal("session_id names a subagent's session: take over its parent", Code.FailedPrecondition);
  }
  const before = change.state.control.handoff;
  if (before?.holdId && isHolding(change, before.holdId)) {
    const holder = JSON.stringify(change.state.handoff?.operatorName);
    throw new Refusal(`the operator ${holder} holds this session`, Code.FailedPrecondition);
  }
  // That hold has lapsed, and the sweep has yet to see it.
  if (before?.holdId) postNotice(change, NoticeKind.OPERATOR_LEFT);
  const handoff = before ? change.state.handoff : begun(change, HandoffOrigin.OPERATOR);
  setHandoffControl(change, { holdId, holdMs, expireTime: change.now + holdMs });
  interrupt(change);
  show(change, { ...handoff, state: HandoffState.HELD, operatorName, expireTime: undefined });
  postNotice(change, NoticeKind.OPERATOR_JOINED);
}

/** Gives the time at which the hold now lapses. */
export function renewHold(change: Change, holdId: string): number {
  if (!isHolding(change, holdId)) {
    throw new Refusal("hold_id does not hold this session: it has ended, or never did", Code.FailedPrecondition);
  }
  const expireTime = change.now + (change.state.control.handoff?.holdMs ?? 0);
  setHandoffControl(change, { expireTime });
  return expireTime;
}

export function reply(change: Change, holdId: string, text: string, requestId: string): void {
  renewHold(change, holdId);
  setHandoffControl(change, { awaitsReply: false });
  const value = { role: Role.ASSISTANT, text, operatorName: change.state.handoff?.operatorName };
  post(change, [{ case: "message", value }], requestId, false);
}

export function handBack(change: Change, holdId: string): void {
  if (!isHolding(change, holdId)) return;
  postNotice(change, NoticeKind.OPERATOR_LEFT);
  close(change, HandoffState.HANDED_BACK);
}

/** Ends a wait or a hold whose time is up. A user who asked for a person, and has lost one, waits for the next. */
export function lapseHandoff(change: Change): void {
  const { expireTime = Infinity, holdId, waitMs } = change.state.control.handoff ?? {};
  if (expireTime > change.now) return;
  postNotice(change, holdId ? NoticeKind.OPERATOR_LEFT : NoticeKind.HANDOFF_UNANSWERED);
  if (holdId && waitMs) beginWait(change);
  else close(change, holdId ? HandoffState.HANDED_BACK : HandoffState.UNANSWERED);
}

/** The operator must be able to rely on what they have read. */
export function refuseDuringHandoff({ state }: Change): void {
  if (!hasOpenHandoff(state)) return;
  throw new Refusal("earlier turns cannot be changed while a person has the conversation", Code.FailedPrecondition);
}

function isHolding({ state, now }: Change, holdId: string): boolean {
  const { handoff } = state.control;
  return handoff?.holdId === holdId && handoff.expireTime > now;
}

function begun({ now }: Change, origin: HandoffOrigin, reason = ""): Handoff {
  return create(HandoffSchema, { origin, reason, startTime: timestampFromMs(now) });
}

function beginWait(change: Change, handoff = change.state.handoff): void {
  const expireTime = change.now + (change.state.control.handoff?.waitMs ?? 0);
  setHandoffControl(change, { holdId: "", expireTime });
  show(change, { ...handoff, state: HandoffState.WAITING, operatorName: "", expireTime: timestampFromMs(expireTime) });
  postNotice(change, NoticeKind.HANDOFF_REQUESTED);
}

/** Stops the model. Unlike the user's Stop, it withdraws nothing: what is queued goes to the operator. */
function interrupt(change: Change): void {
  const { run } = change.state;
  const queue = queueOf(change.state);
  if (isActive(change.state) || run?.state === RunState.FAILED) setHandoffControl(change, { awaitsReply: true });
  change.remove(queue);
  endWrapUp(change);
  stopRun(change, handedToPerson);
  cancelChildren(change, handedToPerson);
  for (const { content, requestId } of queue) submitInput(change, { content, requestId }, run?.clientId ?? "");
}

function close(change: Change, state: HandoffState): void {
  const { run, control } = change.state;
  change.setControl({ handoff: undefined });
  show(change, { state, expireTime: undefined });
  if (run && control.handoff?.awaitsReply && !isActive(change.state)) beginRun(change, run.turnId, run.clientId);
}

function setHandoffControl(change: Change, fields: Partial<HandoffControl>): void {
  change.setControl({ handoff: { ...(change.state.control.handoff ?? create(HandoffControlSchema)), ...fields } });
}

function show(change: Change, fields: Partial<Handoff>): void {
  change.emit({ case: "handoff", value: { ...(change.state.handoff as Handoff), ...fields } });
}

/** Not by `post`, which would name an untitled session after it. */
function postNotice(change: Change, kind: keyof typeof notices): void {
  const operatorName = change.state.handoff?.operatorName ?? "";
  const value = { kind, operatorName, text: notices[kind](operatorName) };
  const { id } = change.add({ posted: true, state: ItemState.COMPLETE, content: { case: "notice", value } });
  change.setDetails(id, { afterStepId: change.state.control.lastStepId });
  change.setControl({ activeTime: change.now });
}
