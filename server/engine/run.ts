import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import { type Run, RunSchema, RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import {
  type Item,
  ItemState,
  MentionSchema,
  NoticeCause,
  NoticeKind,
  type NoticeSchema,
  Role,
} from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { CancelCause, ToolCallState, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { Refusal } from "../refusal.js";
import { hasRoomInBackground, isApart, moveToBackground } from "./background.js";
import {
  abandon,
  hasStarted,
  holdsUpStep,
  isWorking,
  type OpenCall,
  openCalls,
  postponement,
  runCalls,
  settle,
  start,
} from "./calls.js";
import type { Change, ItemInit } from "./change.js";
import { childWaitsForAnswer } from "./children.js";
import { cancelChore, scheduleChore } from "./chores.js";
import { endPersonsTurn } from "./grants.js";
import { abandonProviderCalls } from "./provider-calls.js";
import { markAsking } from "./question.js";
import { cutStep, wasStepSent } from "./remote-step.js";
import { detailsOf, hasOpenHandoff, leaseOf, type SessionState, stepLeaseId } from "./state.js";
import { giveUpModelRequest } from "./usage.js";
import { endWrapUp } from "./wrap-up.js";

/** A message or a widget's action. */
export type Input = Pick<ItemInit, "content" | "requestId">;

export type NoticeInit = MessageInitShape<typeof NoticeSchema>;

/** Long enough for a client that was briefly cut off to resume by events rather than by a snapshot. */
const compactAfterMs = 60_000;

/** Why a call that was still open did not run. */
export const handedToPerson = "The conversation was handed to a person.";

export const stoppedByUser = "The user stopped the run.";

export function isActive({ run }: SessionState): boolean {
  return run?.state === RunState.RUNNING || run?.state === RunState.WAITING;
}

export function submitInput(change: Change, input: Input, clientId: string): void {
  if (takeQueue(change, clientId, input)) return;
  if (queueOf(change.state).length >= limits.queuedMessages) {
    const message = `the queue is at its limit of ${limits.queuedMessages} messages`;
    throw new Refusal(message, Code.ResourceExhausted, ErrorReason.QUEUE_FULL);
  }
  change.add({ ...input, turnId: 0, state: ItemState.QUEUED });
  setRun(change, { clientId });
}

/** Takes the run's next action, now that a step has ended or a call has moved. */
export function advance(change: Change, clientId = change.state.run?.clientId): void {
  markAsking(change);
  const beganTurn = takeQueue(change, clientId);
  for (const open of openCalls(change.state)) {
    const { mode, state, runByProvider } = open.call;
    if (mode === ToolMode.BACKEND && state === ToolCallState.REQUESTED && !runByProvider) startBackend(change, open);
  }
  // A background call moves whether or not there is a run.
  if (beganTurn || !isActive(change.state)) return;
  const mustWait = runCalls(change.state).some(({ call }) => holdsUpStep(call));
  if (!leaseOf(change.state, stepLeaseId) && !mustWait) {
    if (hasOpenHandoff(change.state)) return void stopRun(change, handedToPerson);
    startStep(change);
  }
  setRun(change, { clientId, state: isWorking(change.state) ? RunState.RUNNING : RunState.WAITING });
}

function startBackend(change: Change, { id, call }: OpenCall): void {
  if (detailsOf(change.state, id)?.policy?.background && !call.background) {
    if (!hasRoomInBackground(change.state)) {
      const reason = `It did not run, since ${limits.backgroundCalls} calls are already in the background.`;
      settle(change, id, { state: ToolCallState.FAILED, reason });
      return;
    }
    moveToBackground(change, id);
  }
  start(change, id);
  change.startLease(id);
}

export function startStep(change: Change, lostAttempts = 0): void {
  endWrapUp(change);
  change.setControl({ lastStepId: change.state.control.lastStepId + 1, owesAnswer: false });
  change.startLease(stepLeaseId, lostAttempts);
}

/** Removes all that the step in progress has written. None of its calls has started. */
export function discardStep(change: Change): void {
  giveUpModelRequest(change);
  change.remove(change.state.items.filter((item) => item.stepId === change.state.control.lastStepId));
}

export function completeRun(change: Change): void {
  abandonProviderCalls(change);
  if (takeQueue(change)) return;
  endPersonsTurn(change);
  if (change.state.control.owesAnswer) startStep(change);
  else setRun(change, { state: RunState.COMPLETED });
}

/** Ends the run in place of the step in progress. What is in the queue still gets its turn. */
export function failRun(change: Change, text: string, notice: Omit<NoticeInit, "$typeName"> = {}): void {
  const wasSent = wasStepSent(change.state);
  if (wasSent) cutStep(change);
  else discardStep(change);
  abandonProviderCalls(change);
  change.release(stepLeaseId);
  addNotice(change, {
    kind: NoticeKind.RUN_FAILED,
    ...notice,
    ...(wasSent && { cause: NoticeCause.PARTLY_DONE }),
    text,
  });
  if (!takeQueue(change)) setRun(change, { state: RunState.FAILED, errorMessage: text });
}

export function stopRun(change: Change, reason = stoppedByUser): void {
  if (!isActive(change.state)) return;
  giveUpModelRequest(change);
  letDeferredGoOn(change, (id) => !detailsOf(change.state, id)?.child);
  for (const id of cancellable(change.state)) abandon(change, id, ToolCallState.CANCELLED, reason);
  for (const { id, state } of change.state.items.filter(({ child }) => !child)) {
    if (state === ItemState.STREAMING && !isApart(change.state, id)) change.end(id, ItemState.INTERRUPTED);
    if (state === ItemState.QUEUED) change.put({ ...change.item(id), state: ItemState.WITHDRAWN });
  }
  change.release(stepLeaseId);
  setRun(change, { state: RunState.STOPPED });
}

export function addNotice(change: Change, value: NoticeInit): void {
  change.add({ state: ItemState.COMPLETE, content: { case: "notice", value } });
}

export function removeQueued(change: Change, itemId: number): void {
  const queued = queueOf(change.state).filter(({ id }) => id === itemId);
  if (queued.length === 0) throw new Refusal(`item_id ${itemId} is not in the queue`, Code.FailedPrecondition);
  change.remove(queued);
}

/** Sets the model to answer a turn whose inputs are in the timeline. During a handoff, the turn is a person's. */
export function beginRun(
  change: Change,
  turnId: number,
  clientId: string | undefined,
  requestIds: string[] = [],
): void {
  endPersonsTurn(change);
  change.setControl({ stepsInRun: 0, unpromptedRuns: 0, runRequestIds: requestIds.filter(Boolean) });
  const { handoff } = change.state.control;
  if (handoff) change.setControl({ handoff: { ...handoff, awaitsReply: true } });
  else startStep(change);
  const state = handoff ? RunState.STOPPED : RunState.RUNNING;
  setRun(change, { turnId, clientId, state, errorMessage: "", usage: [], followUps: [] });
}

export function queueOf(state: SessionState): Item[] {
  return state.items.filter((item) => item.state === ItemState.QUEUED);
}

/** Begins the next turn with all that is queued, and `arriving` after it, unless they must wait. Says whether it did. */
export function takeQueue(change: Change, clientId = change.state.run?.clientId, arriving?: Input): boolean {
  const queue = queueOf(change.state);
  const inputs: Input[] = arriving ? [...queue, arriving] : queue;
  if (inputs.length === 0 || isWorking(change.state)) return false;
  // A message may mean "no, don't", so calls give way to it. A widget action takes nothing back.
  const hasCalls = runCalls(change.state).length > 0;
  if (hasCalls && inputs.every(({ content }) => content?.case === "action")) return false;
  change.remove(queue);
  letDeferredGoOn(change, (id) => !childWaitsForAnswer(change.state, id));
  for (const id of cancellable(change.state)) supersede(change, id);
  const turnId = change.state.control.lastItemId + 1;
  for (const { content, requestId } of inputs) change.add({ content, requestId, turnId, state: ItemState.COMPLETE });
  takeMetadata(change, inputs);
  beginRun(
    change,
    turnId,
    clientId,
    inputs.map(({ requestId = "" }) => requestId),
  );
  change.setControl({ begunByPerson: true });
  return true;
}

/** The last message among these decides what the agent's functions read. An action or a post leaves that as it is. */
export function takeMetadata(change: Change, inputs: readonly Input[]): void {
  for (const { content } of inputs) {
    if (content?.case !== "message" || content.value.role !== Role.USER) continue;
    const { metadataJson = "", mentions = [] } = content.value;
    const messageMentions = mentions.map((each) => create(MentionSchema, each));
    change.setControl({ messageMetadataJson: metadataJson, messageMentions });
  }
}

function supersede(change: Change, id: number): void {
  // The model did not make a tool's question, and so cannot make it again.
  if (hasStarted(change, id) || callOf(change.item(id))?.form) {
    abandon(change, id, ToolCallState.CANCELLED, "The user sent a new message instead.");
  } else settle(change, id, postponement(CancelCause.NEW_MESSAGE));
}

/** Someone else is at work on a deferred call, so a run that stops waiting for it must not lose its result. */
function letDeferredGoOn(change: Change, mayGoOn: (id: number) => boolean): void {
  for (const { id, call } of runCalls(change.state))
    if (call.deferred && mayGoOn(id) && hasRoomInBackground(change.state)) moveToBackground(change, id);
}

/** Newest first, so that a question ends before the tool that asked it. */
function cancellable(state: SessionState): number[] {
  return runCalls(state)
    .map(({ id }) => id)
    .reverse();
}

export function setRun(change: Change, fields: Partial<Omit<Run, "$typeName">>): void {
  const before = change.state.run;
  if (Object.entries(fields).every(([key, value]) => before?.[key as keyof Run] === value)) return;
  // Only the last in an entry counts, so no client is sent the others.
  change.entry.events = change.entry.events.filter(({ kind }) => kind.case !== "run");
  change.emit({ case: "run", value: { ...(before ?? create(RunSchema)), ...fields } });
  change.setControl({ activeTime: change.now });
  if (change.state.run?.state === RunState.RUNNING) cancelChore(change);
  else scheduleChore(change, compactAfterMs);
}
