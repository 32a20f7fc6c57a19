import { create } from "@bufbuild/protobuf";
import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { Code } from "@connectrpc/connect";
import type { ItemDetails } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Decider, Grant } from "../../gen/ts/sidecall/v1/approval_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import {
  type Approval,
  ApprovalSchema,
  CancelCause,
  type ToolCall,
  ToolCallState,
  ToolMode,
} from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled } from "../../sdk/timeline/calls.js";
import { Refusal } from "../refusal.js";
import { deliverEnd, isApart } from "./background.js";
import type { Change } from "./change.js";
import { childCalls, endChild } from "./children.js";
import { addGrant } from "./grants.js";
import { withPatchesApplied } from "./items.js";
import { detailsOf, leaseOf, type SessionState, wrapUpLeaseId } from "./state.js";

// The state machine of one call. After any of these, `advance` moves the run on.

export interface OpenCall {
  id: number;
  call: ToolCall;
}

export type Settlement = Pick<ToolCall, "state"> &
  Partial<Pick<ToolCall, "result" | "reason" | "reasonIsForUser" | "errorId" | "cancelCause">>;

/** The model decides what becomes of such a call, so the words invite it to make the call again. */
const notRunYet = {
  [CancelCause.NEW_MESSAGE]: "Not run yet, because the user wrote first. Call it again if it is still wanted.",
  [CancelCause.PAGE_MOVED]:
    "Not run yet, because the page moved after the tool was offered. Call it again if it is still wanted on this page.",
};

export const unreported = "It started, but did not report back in time.";

const unclaimedMs = 5 * 60_000;
const maxStarts = 2;

/** The time keeps it unique even if a deleted session's id is one day used again. */
export function callIdOf(sessionId: string, now: number, itemId: number): string {
  return `call_${sessionId.slice(0, 16)}${now.toString(36)}_${itemId}`;
}

/** The item that holds this call, if the id is real. */
export function itemIdOf(callId: string): number {
  return Number(/_(\d{1,9})$/.exec(callId)?.[1] ?? 0);
}

/** Less the copies of its subagents' calls, which their own sessions move on. */
export function openCalls(state: SessionState): OpenCall[] {
  return state.items.flatMap((item) => {
    const call = callOf(item);
    return call && !isSettled(call) && !item.child ? [{ id: item.id, call }] : [];
  });
}

/** The open calls that belong to the run. */
export function runCalls(state: SessionState): OpenCall[] {
  return openCalls(state).filter(({ id }) => !isApart(state, id));
}

/** Whether a model step or a started call of the run is in progress. A backend tool that waits for an answer is not. */
export function isWorking(state: SessionState): boolean {
  const asking = openCalls(state).map(({ id }) => detailsOf(state, id)?.ownerItemId || undefined);
  const working = [
    ...state.control.leases.map(({ itemId }) => itemId),
    ...childCalls(state).flatMap(({ id, child }) => (child.isWorking ? id : [])),
  ];
  return working.some((id) => id !== wrapUpLeaseId && !asking.includes(id) && !isApart(state, id));
}

/** Whoever takes the next step runs a provider's call, so that step waits only for its approval. */
export function holdsUpStep({ runByProvider, state }: ToolCall): boolean {
  return !runByProvider || state === ToolCallState.AWAITING_APPROVAL;
}

export function hasExpired({ expireTime }: ToolCall, now: number): boolean {
  return expireTime !== undefined && timestampMs(expireTime) <= now;
}

export function updateCall(change: Change, id: number, fields: Partial<ToolCall>, itemState?: ItemState): void {
  const item = change.item(id);
  const value = { ...(callOf(item) as ToolCall), ...fields };
  change.put({ ...item, state: itemState ?? item.state, content: { case: "toolCall", value } });
}

/** The fields of a call that begins to wait: for approval, for an answer, or to be run. */
export function waiting(change: Change, id: number, mode: ToolMode, state: ToolCallState): Partial<ToolCall> {
  const forPerson = state === ToolCallState.AWAITING_APPROVAL || mode === ToolMode.HUMAN;
  const claimMs = callOf(change.item(id))?.runByProvider ? 0 : unclaimedMs;
  const ms = forPerson ? detailsOf(change.state, id)?.policy?.expireAfterMs : claimMs;
  return { state, expireTime: ms ? timestampFromMs(change.now + ms) : undefined };
}

export interface Decision {
  approved: boolean;
  reason: string;
  /** Where the person was. */
  location?: string;
  decider?: Decider;
  /** The call as the person has changed it. */
  edit?: Pick<ToolCall, "inputJson" | "summary" | "terms">;
  remember?: { grant: Grant; userGrants: readonly Grant[] };
}

export function recordDecision(change: Change, { id, call }: OpenCall, decision: Decision): void {
  const { approved, reason, location = "", decider, edit, remember } = decision;
  if (call.approval) throw new Refusal(`call_id ${call.callId} is already decided`, Code.AlreadyExists);
  if (call.state !== ToolCallState.AWAITING_APPROVAL) throw refusal(call, "is not awaiting approval");
  checkInTime(change, call);
  if (remember) addGrant(change, remember.grant, remember.userGrants);
  const approval = approvalNow(change, {
    approved,
    decider,
    reason: approved ? "" : reason,
    proposedInputJson: edit && call.inputJson,
    grantId: remember?.grant.id,
  });
  const next = approved
    ? { ...waiting(change, id, call.mode, ToolCallState.REQUESTED), location: call.location && location }
    : { ...denial(reason), expireTime: undefined };
  updateCall(change, id, { ...next, ...edit, approval });
}

export function approvalNow(change: Change, fields: Partial<Omit<Approval, "$typeName">>): Approval {
  const userId = change.state.identity?.userId;
  return create(ApprovalSchema, { ...fields, userId, decideTime: timestampFromMs(change.now) });
}

export function denial(reason: string): Settlement {
  return { state: ToolCallState.DENIED, reason: reason || "The user said no." };
}

export function postponement(cancelCause: keyof typeof notRunYet): Settlement {
  return { state: ToolCallState.CANCELLED, reason: notRunYet[cancelCause], cancelCause };
}

/** Refuses a result from a client that has no right to give it. */
export function checkAnswerable(change: Change, { id, call }: OpenCall, claimId: string): void {
  if (call.mode === ToolMode.BACKEND) throw refusal(call, "runs on the server and takes no result");
  if (leaseOf(change.state, id)?.token !== claimId) checkRequested(change, call);
}

/** `claimId` tells a client, through the timeline, that the call is its to run. Any earlier one must not stay. */
export function start(change: Change, id: number, claimId = ""): void {
  change.setDetails(id, { attempts: (detailsOf(change.state, id)?.attempts ?? 0) + 1 });
  updateCall(change, id, { state: ToolCallState.EXECUTING, expireTime: undefined, claimId });
}

export function settle(change: Change, id: number, settlement: Settlement): void {
  endChild(change, id);
  for (const item of madeBy(change.state, id)) {
    const question = callOf(item);
    if (question && !isSettled(question)) abandon(change, item.id, ToolCallState.CANCELLED, "Its tool has ended.");
    interruptWidget(change, item);
  }
  const wasCut = change.item(id).state === ItemState.STREAMING;
  // A tool that reports has stopped waiting, whatever became of its questions.
  const awaitsAnswer = settlement.state === ToolCallState.OUTCOME_UNKNOWN && callOf(change.item(id))?.awaitsAnswer;
  const fields = { ...settlement, expireTime: undefined, progress: undefined, awaitsAnswer: awaitsAnswer === true };
  updateCall(change, id, fields, wasCut ? ItemState.INTERRUPTED : undefined);
  change.release(id);
  if (callOf(change.item(id))?.background) deliverEnd(change, id);
}

/** Settles a backend call. Only the model may read a hidden result. */
export function settleHiding(change: Change, id: number, settlement: Settlement, isHidden: boolean): void {
  const { state, reason = "", reasonIsForUser = false, errorId = "", result } = settlement;
  if (isHidden && result) change.setDetails(id, { result });
  settle(change, id, { state, reason, reasonIsForUser, errorId, result: isHidden ? undefined : result });
}

/** Settles a call that will get no answer. If it ever started, nobody can say that it did not run. */
export function abandon(change: Change, id: number, state: ToolCallState, reason: string): void {
  settle(change, id, { state: hasStarted(change, id) ? ToolCallState.OUTCOME_UNKNOWN : state, reason });
}

export function hasStarted(change: Change, id: number): boolean {
  return mayHaveStarted(detailsOf(change.state, id));
}

/** A subagent that has only read and written text can be asked again, as if it had never started. */
export function mayHaveStarted(details: ItemDetails | undefined): boolean {
  return details?.child ? details.child.hasActed : Boolean(details?.attempts);
}

/** A started call has not reported. It is offered again only if a repeat does no harm. */
export function lose(change: Change, id: number): void {
  const details = detailsOf(change.state, id);
  if (!details?.policy?.repeatable || details.attempts - details.handOvers >= maxStarts) {
    const reason = callOf(change.item(id))?.awaitsAnswer ? "Its server stopped." : unreported;
    abandon(change, id, ToolCallState.OUTCOME_UNKNOWN, reason);
    return;
  }
  offerAgain(change, id);
}

/** The server that ran a call has closed. A repeat is no retry then, since the tool was not at fault. */
export function loseToClosing(change: Change, id: number): void {
  change.setDetails(id, { handOvers: (detailsOf(change.state, id)?.handOvers ?? 0) + 1 });
  lose(change, id);
}

export function isRepeatable(state: SessionState, id: number): boolean {
  return detailsOf(state, id)?.policy?.repeatable ?? false;
}

function offerAgain(change: Change, id: number): void {
  change.remove(madeBy(change.state, id));
  change.release(id);
  updateCall(change, id, { ...waiting(change, id, ToolMode.FRONTEND, ToolCallState.REQUESTED), progress: undefined });
}

/** Keeps what a backend widget had got to, with its patches applied, so that a simple client can show it. */
function interruptWidget(change: Change, item: Item): void {
  if (item.state !== ItemState.STREAMING || item.content.case !== "widget") return;
  change.put({ ...withPatchesApplied(item), state: ItemState.INTERRUPTED });
}

/** A backend call's widgets, sources and questions. */
function madeBy(state: SessionState, callItemId: number): Item[] {
  return state.items.filter((item) => detailsOf(state, item.id)?.ownerItemId === callItemId);
}

export function checkRequested(change: Change, call: ToolCall): void {
  if (call.state === ToolCallState.AWAITING_APPROVAL) throw refusal(call, "needs approval first");
  if (call.state === ToolCallState.EXECUTING) throw refusal(call, "is held under another claim_id");
  if (call.state !== ToolCallState.REQUESTED) throw refusal(call, "is still being written by the model");
  checkInTime(change, call);
}

/** Refuses a call whose time is up, since the sweep that settles it may be a while yet. */
export function checkInTime(change: Change, call: ToolCall): void {
  if (hasExpired(call, change.now)) throw new Refusal(`call_id ${call.callId} has timed out`, Code.AlreadyExists);
}

export function refusal(call: ToolCall, problem: string): Refusal {
  return new Refusal(`call_id ${call.callId} ${problem}`, Code.FailedPrecondition);
}
