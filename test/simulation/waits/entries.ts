import { fromBinary } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { type Entry, EntrySchema } from "../../../gen/ts/sidecall/log/v1/log_pb.js";
import { RunState } from "../../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, ItemState, NoticeKind, Role } from "../../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, callsOf, isSettled } from "../../../sdk/timeline/calls.js";
import { applyEvents } from "../../../sdk/timeline/reducer.js";
import { isStepLease } from "../../../server/engine/state.js";
import type { Append } from "../../../server/store/store.js";
import type { Host } from "../clock.js";
import { moveOnServer } from "../moves.js";
import { check } from "../world.js";
import { callsIn, intentOf, type Log, type World } from "./world.js";

// The guarantees that are checked on each entry, as the database takes it.

interface Written {
  /** The log as it was. */
  before: Log;
  entry: Entry;
  /** The items that the entry puts, and those of them that are new. */
  put: Item[];
  added: Item[];
  /** The method of the command that made it, if any. */
  method: string | undefined;
}

export const isActive = ({ timeline }: Log): boolean =>
  [RunState.RUNNING, RunState.WAITING].includes(timeline.run?.state);

/** The notice that an edit has not undone a call names that call too. */
const endIn = ({ value }: Item["content"]) => (value?.kind === NoticeKind.CALL_ENDED ? value.endedCall : undefined);

export function noteAppend(world: World, writer: Host, { sessionId: id, bytes, request, erases }: Append): void {
  const sets = { calls: new Map(), deliveries: new Map(), stopped: new Set<string>(), disturbed: new Set<string>() };
  const log = world.logs.get(id) ?? { id, timeline: { items: [] }, steps: 0, unpromptedRuns: 0, ...sets };
  world.logs.set(id, log);
  const entry = fromBinary(EntrySchema, bytes);
  const before = { ...log };
  check(world, "deleted", !log.isDeleted || erases, () => `${writer.name} wrote to ${id}`);
  log.isDeleted = erases;
  log.timeline = applyEvents(log.timeline, entry.events);
  log.control = entry.control ?? log.control;
  log.parent ??= entry.identity?.parent;
  const put = entry.events.flatMap(({ kind }) => (kind.case === "item" ? kind.value : []));
  const added = put.filter((item) => !before.timeline.items.some(({ id }) => id === item.id));
  if (entry.step || put.some((item) => item.stepId > 0 && item.state === ItemState.INTERRUPTED)) log.steps++;
  const written = { before, entry, put, added, method: request?.id.split(" ")[0] };
  for (const checkOne of [checkCalls, checkDeliveries, checkWaking, checkHandoff, checkReplies, checkMessage])
    checkOne(world, log, written);
  const happens = {
    "starts a child": entry.details.some(({ child }) => child?.copiedItemId === 0),
    "copies a child's words": added.some(({ child, state }) => child && state === ItemState.STREAMING),
    "stops a child": entry.control?.endedChildIds.length > 0,
    "ends a child": log.parent && isActive(before) && !isActive(log),
    erases,
  };
  if (!happens[world.crashOnCommit]) return;
  world.reached.add(`a server crashes on a commit that ${world.crashOnCommit}`);
  world.crashOnCommit = undefined;
  const server = world.servers.find(({ host }) => host === writer);
  if (server) moveOnServer(world, server, { do: "crash", server: 0, forMs: 3_000, thenMs: 0 });
}

function checkCalls(world: World, log: Log, { before, put, entry, method }: Written): void {
  for (const item of put.filter(callOf)) {
    const call = callOf(item);
    const was = callsIn(before).find(({ callId }) => callId === call.callId);
    const describe = (): string => `${call.name} is ${ToolCallState[call.state]} for ${intentOf(call)}`;
    check(world, "settled", !was || !isSettled(was) || was.state === call.state, describe);
    log.calls.set(call.callId, call);
    if (isSettled(call)) world.reached.add(`${item.child ? "a copy" : call.name} is ${ToolCallState[call.state]}`);
    if (call.dueTime && call.state === ToolCallState.SUCCEEDED)
      check(world, "timely", timestampMs(call.dueTime) <= entry.time, describe);
    // A subagent, and all that is in its session, does end with Stop.
    if (!was?.deferred || isSettled(was) || !call.name.startsWith("render") || item.child || log.parent) continue;
    if (call.background && !was.background) world.reached.add("a deferred call moves to the background");
    const mayEnd = ["settleCall", "cancelCall"].includes(method) || timestampMs(was.expireTime) <= entry.time;
    check(world, "patient", !isSettled(call) || mayEnd, describe);
  }
}

function checkDeliveries(world: World, log: Log, { added, entry }: Written): void {
  for (const { content } of added) {
    const post = world.posts.get(content.value?.text);
    const name = post ? content.value.text : endIn(content)?.callId;
    if (!name) continue;
    log.deliveries.set(name, (log.deliveries.get(name) ?? 0) + 1);
    check(world, "delivered", log.deliveries.get(name) === 1, () => `${name} has come again`);
    if (!post) continue;
    world.reached.add("a scheduled post is delivered");
    check(world, "timely", post.dueTime <= entry.time, () => `${name} has come`);
  }
}

function checkWaking(world: World, log: Log, { before, added, method }: Written): void {
  const open = callsIn(before).filter((call) => !isSettled(call));
  if (["stopRun", "cancelCall", "sendMessage", "regenerate"].includes(method) || log.control?.handoff || log.parent) {
    for (const { callId } of open) log.disturbed.add(callId);
  }
  if (method === "stopRun") for (const { callId, dueTime } of open) if (!dueTime) log.stopped.add(callId);
  if (["sendMessage", "regenerate", "decideApproval", "submitToolResult", "post"].includes(method))
    log.unpromptedRuns = 0;
  if (added.some(({ content }) => world.posts.has(content.value?.text) || content.value?.role === Role.USER))
    log.unpromptedRuns = 0;
  if (before.control?.handoff && !log.control.handoff) log.unpromptedRuns = 0;
  if (isActive(before) || before.control?.handoff) return;
  for (const { id, content } of added.filter(({ content }) => endIn(content))) {
    const { callId, name } = content.value.endedCall;
    if (log.timeline.run.turnId === id) {
      world.reached.add(`the end of ${name} wakes the model`);
      check(world, "wakes", !log.stopped.has(callId), () => `${name} has woken it after Stop`);
      check(world, "wakes", ++log.unpromptedRuns <= 5, () => `${name} has begun a sixth run`);
    } else if (log.stopped.has(callId)) world.reached.add("an end after Stop wakes nobody");
    else if (log.control.unpromptedRuns === 5) world.reached.add("a sixth run does not begin");
    else check(world, "wakes", isActive(log) || log.disturbed.has(callId), () => `${name} has woken nobody`);
  }
}

function checkHandoff(world: World, log: Log, { before, added, entry }: Written): void {
  const [was, now] = [before.control?.handoff, log.control?.handoff];
  check(world, "silent", !now || !log.control.leases.some(isStepLease), () => "a step is under way");
  for (const { content } of added) {
    if (content.case === "notice" && content.value.kind)
      world.reached.add(`a notice is ${NoticeKind[content.value.kind]}`);
    if (content.case !== "message" || !content.value.operatorName) continue;
    world.reached.add("an operator replies");
    check(
      world,
      "held",
      content.value.text === was?.holdId,
      () => `${content.value.text} has replied under ${was?.holdId}`,
    );
  }
  if (now?.holdId) check(world, "silent", !isActive(log), () => `the run goes on under ${now.holdId}`);
  if (was?.holdId && !now?.holdId && was.expireTime <= entry.time) world.reached.add("a hold lapses");
  if (!was?.holdId || !now?.holdId || was.holdId === now.holdId) return;
  check(world, "held", was.expireTime <= entry.time, () => `${now.holdId} has taken over from ${was.holdId}`);
}

function checkReplies(world: World, log: Log, { before, added }: Written): void {
  if (log.isDeleted) return;
  const ids = new Set(log.timeline.items.map(({ id }) => id));
  const removed = before.timeline.items.filter(({ id }) => !ids.has(id));
  for (const { posted, content } of removed.filter(({ content }) => content.case === "message"))
    check(world, "posted", !posted, () => `${content.value.text} has gone`);
  if (!log.control.handoff) {
    if (log.awaitsReply) world.reached.add("the model answers after a handoff");
    check(world, "resumed", !log.awaitsReply || isActive(log), () => `${log.id} is left unanswered`);
    log.awaitsReply = false;
    return;
  }
  for (const { content, state } of added) {
    if (content.value?.role === Role.USER && state === ItemState.COMPLETE) log.awaitsReply = true;
    if (content.case === "message" && content.value.operatorName) log.awaitsReply = false;
  }
}

function checkMessage(world: World, log: Log, { before, put, added, method }: Written): void {
  if (!added.some(({ content }) => content.value?.role === Role.USER)) return;
  check(world, "single", !log.parent || before.timeline.items.length === 0, () => `${log.id} has a second task`);
  if (method !== "sendMessage") return;
  const apart = before.timeline.items.filter((item) => callOf(item)?.background && !item.child).map(({ id }) => id);
  const isApart = ({ id, child }: Item): boolean => apart.includes(child?.callItemId ?? id);
  if (callsOf(before.timeline.items.filter(isApart)).some(({ state }) => state === ToolCallState.AWAITING_APPROVAL)) {
    world.reached.add("a message meets a background subagent's approval");
  }
  const [ended] = callsOf(put.filter(isApart)).filter(isSettled);
  check(world, "apart", !ended, () => `${ended.name} is ${ToolCallState[ended.state]}`);
}
