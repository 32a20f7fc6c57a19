import { create } from "@bufbuild/protobuf";
import { type Child, ChildSchema, ParentSchema } from "../../gen/ts/sidecall/log/v1/child_pb.js";
import type { Control, Identity } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { ChildOriginSchema } from "../../gen/ts/sidecall/v1/child_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState, ToolEffect } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { wordsFromName } from "../../sdk/contract/words.js";
import { callOf, callsOf, waitsForAnswer } from "../../sdk/timeline/calls.js";
import { backgroundCalls, cancel, defer, silence } from "./background.js";
import { abandon, mayHaveStarted, type OpenCall, openCalls, settle } from "./calls.js";
import type { Change } from "./change.js";
import { copyItems, cutCopies, type Original } from "./copies.js";
import { advance, isActive, stopRun, submitInput } from "./run.js";
import { followMemories } from "./shared-state.js";
import { detailsOf, phaseOf, type SessionState } from "./state.js";
import { ensureTitle } from "./title.js";

// A subagent answers a deferred call in a session of its own. No commit spans two sessions, so each notes that the other
// has yet to hear of a change, and `runtime/relay.ts` carries it over.

export interface ChildCall extends OpenCall {
  child: Child;
}

/** How long the server that made a change has in which to relay it, before any other does. */
const relayMs = 2_000;

export function childCalls(state: SessionState): ChildCall[] {
  return openCalls(state).flatMap((open) => {
    const child = detailsOf(state, open.id)?.child;
    return child ? { ...open, child } : [];
  });
}

export function scheduleRelay(change: Change): void {
  setRelay(change, { relayTime: change.now + relayMs });
}

/** The server that commits this takes over a relay that another has left undone. */
export function takeOverRelay(change: Change): void {
  const { relayTime } = change.state.control;
  if (relayTime > 0 && relayTime <= change.now) scheduleRelay(change);
}

export function finishRelay(change: Change): void {
  setRelay(change, { relayTime: 0, endedChildIds: [] });
}

function setRelay(change: Change, fields: Partial<Control>): void {
  change.setControl(fields);
  // A tombstone has no log to add to.
  change.erases ||= phaseOf(change.state) === "deleted";
}

/** In the parent: leaves a started call for a child to settle. */
export function startChild(change: Change, id: number, child: Pick<Child, "sessionId" | "agent">, until: number): void {
  const reason = whyNoChild(change.state);
  if (reason) {
    settle(change, id, { state: ToolCallState.FAILED, reason });
    return;
  }
  change.setDetails(id, { child: create(ChildSchema, { ...child, isWorking: true }) });
  change.setControl({ hasChildren: true });
  defer(change, id, until);
  scheduleRelay(change);
}

function whyNoChild(state: SessionState): string | undefined {
  if (depthOf(state) >= limits.subagentDepth) {
    return `It did not run, since subagents may be only ${limits.subagentDepth} deep. Do the task yourself.`;
  }
  if (childCalls(state).length < limits.subagents) return undefined;
  return `It did not run, since only ${limits.subagents} subagents may work at once. Call it again when one has answered.`;
}

function depthOf({ identity }: SessionState): number {
  return identity?.parent?.depth ?? 0;
}

/** In the child: its first entry, unless it has had one. */
export function createChild(change: Change, parent: SessionState, { call, child }: ChildCall, text: string): void {
  if (phaseOf(change.state) !== "absent") return;
  const link = create(ParentSchema, { sessionId: parent.id, callId: call.callId, depth: depthOf(parent) + 1 });
  change.set({ identity: { ...(parent.identity as Identity), agent: child.agent, parent: link } });
  const value = { role: Role.USER, text, metadataJson: parent.control.messageMetadataJson };
  submitInput(change, { content: { case: "message", value } }, "");
  // For its functions. Its model is told only the task.
  change.setControl({ messageMentions: parent.control.messageMentions });
  ensureTitle(change, text);
}

/** In the parent: catches up with the child, as it stands in `from`. */
export function followChild(change: Change, open: ChildCall, from: SessionState, originals: readonly Original[]): void {
  const { id, call, child } = open;
  const { sessionId, agent } = child;
  const origin = create(ChildOriginSchema, {
    callItemId: id,
    sessionId,
    agent,
    title: call.title || wordsFromName(call.name),
  });
  copyItems(change, origin, originals);
  followMemories(change, from);
  const acts = ({ item, details }: Original): boolean =>
    mayHaveStarted(details) && callOf(item)?.effect !== ToolEffect.READ_ONLY;
  const hasActed = child.hasActed || originals.some(acts);
  const { run, items, control } = from;
  const isWorking =
    run?.state === RunState.RUNNING || (run?.state !== RunState.WAITING && !callsOf(items).some(waitsForAnswer));
  const copiedItemId = control.lastItemId;
  if (hasActed === child.hasActed && isWorking === child.isWorking && copiedItemId === child.copiedItemId) return;
  change.setDetails(id, { child: { ...child, copiedItemId, hasActed, isWorking } });
  advance(change);
}

/** In the parent: the call is being settled, so its child, if it has one, is to stop. */
export function endChild(change: Change, id: number): void {
  const sessionId = detailsOf(change.state, id)?.child?.sessionId;
  if (!sessionId) return;
  cutCopies(change, id);
  change.setControl({ endedChildIds: [...change.state.control.endedChildIds, sessionId] });
  scheduleRelay(change);
}

/** Whether this call's child waits for the user or their page, and so gives way to a message as their calls do. */
export function childWaitsForAnswer(state: SessionState, id: number): boolean {
  return callsOf(state.items.filter(({ child }) => child?.callItemId === id)).some(waitsForAnswer);
}

/** Whether a child has nothing more to do or to wait for. */
export function hasAnswered(state: SessionState): boolean {
  return !isActive(state) && openCalls(state).length === 0;
}

/** In the child: nobody is left to hear of its work, so its background calls end too. */
export function stopChild(change: Change): void {
  stopRun(change);
  for (const open of backgroundCalls(change.state)) cancel(change, open);
}

/** Unlike other work in the background, a subagent goes on spending and acting, so Stop ends it. */
export function cancelChildren(change: Change, reason: string): void {
  for (const { id } of childCalls(change.state)) {
    silence(change, id);
    abandon(change, id, ToolCallState.CANCELLED, reason);
  }
}
