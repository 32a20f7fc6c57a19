import { isDeepStrictEqual } from "node:util";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { type Item, ItemState, Role } from "../../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled } from "../../../sdk/timeline/calls.js";
import { check } from "../world.js";
import { answer } from "./agents.js";
import { isActive } from "./entries.js";
import { callsIn, intentOf, type Log, liveLogs, type World } from "./world.js";

// The guarantees that are checked once the faults have stopped.

/** The sweep comes each second. */
const lateMs = 3_000;
const neverRan = [ToolCallState.DENIED, ToolCallState.CANCELLED, ToolCallState.TIMED_OUT];

/** Why this session is not at rest, if it is not. */
export function unfinishedIn(world: World, log: Log): string | undefined {
  const open = callsIn(log).find((call) => !isSettled(call));
  if (open) return `${open.name} is ${ToolCallState[open.state]} for ${intentOf(open)}`;
  if (isActive(log)) return `the run of ${log.id} goes on`;
  if (log.control.handoff) return `the handoff of ${log.id} goes on`;
  const owed = [...world.posts].find(([text, post]) => isOwed(log, text, post));
  return owed && `${owed[0]} has not come`;
}

/** Gives a check for every few seconds. Without it, the wake that compacts a log would make up for any that was missed. */
export function createLatenessCheck(world: World): () => void {
  let orphans: Log[] = [];
  return () => {
    for (const log of liveLogs(world)) {
      const posts = [...world.posts].filter(([text, post]) => isOwed(log, text, post));
      const times = [
        ...callsIn(log)
          .flatMap((call) => (isSettled(call) ? [] : (call.expireTime ?? call.dueTime ?? [])))
          .map(timestampMs),
        ...posts.map(([, { dueTime }]) => dueTime),
        log.control.handoff?.expireTime,
        log.control.relayTime,
      ];
      check(world, "timely", !times.some((time) => time && time < Date.now() - lateMs), () => `${log.id} is overdue`);
    }
    const before = orphans;
    orphans = liveLogs(world).filter((log) => isOrphan(world, log));
    for (const log of orphans) check(world, "followed", !before.includes(log), () => `${log.id} is left`);
  };
}

function isOwed(log: Log, text: string, post): boolean {
  return post.sessionId === log.id && post.isAcknowledged && !log.deliveries.has(text);
}

/** A subagent that goes on although its call is over, or that is left of a deleted session. */
function isOrphan(world: World, log: Log): boolean {
  const parent = world.logs.get(log.parent?.sessionId);
  return parent && (parent.isDeleted || (isSettled(parent.calls.get(log.parent.callId)) && unfinishedIn(world, log)));
}

export function checkOutcome(world: World): void {
  for (const log of liveLogs(world)) {
    checkTruth(world, log);
    if (log.parent) checkCopies(world, log);
    for (const call of callsIn(log).filter(({ callId }) => world.settlements.has(callId))) {
      const isKept = call.result?.value.value === world.settlements.get(call.callId);
      check(world, "settled", isKept, () => `${intentOf(call)} is ${ToolCallState[call.state]}`);
    }
    for (const item of log.timeline.items.filter((item) => callOf(item)?.background && !item.child)) {
      check(world, "delivered", log.deliveries.has(callOf(item).callId), () => `${intentOf(callOf(item))} never was`);
    }
  }
}

/** A subagent's calls are checked twice: in its own session, and as their copies. */
function checkTruth(world: World, log: Log): void {
  for (const call of callsIn(log)) {
    const { name, state, reason } = call;
    const intent = intentOf(call);
    if (!intent || name === "reminder.set") continue;
    const describe = (): string => `${name} is ${ToolCallState[state]} for ${intent}, in ${log.id.slice(0, 6)}`;
    // Cancel says that it undoes nothing.
    if (neverRan.includes(state) && !reason.includes("not undone"))
      check(world, "truthful", !hasActed(world, intent), describe);
    if (state === ToolCallState.SUCCEEDED && !world.plans.has(intent))
      check(world, "truthful", world.effects.has(intent), describe);
  }
}

/** For a subagent's task, whether any call below it has changed something. */
function hasActed(world: World, intent: string): boolean {
  const child = [...world.logs.values()].find(
    ({ parent, timeline }) => parent && timeline.items[0].content.value.text === intent,
  );
  const changes = child ? callsIn(child).filter(({ name }) => name !== "fetch" && name !== "poll") : [];
  return world.effects.has(intent) || changes.some((call) => hasActed(world, intentOf(call) ?? ""));
}

function checkCopies(world: World, child: Log): void {
  const { items } = world.logs.get(child.parent.sessionId).timeline;
  const item = items.find((each) => callOf(each)?.callId === child.parent.callId);
  if (!item || callOf(item).state !== ToolCallState.SUCCEEDED) return;
  if (child.timeline.items.some((each) => each.child)) world.reached.add("a subagent's subagent has answered");
  const shown = items.filter((each) => each.child?.callItemId === item.id).map(lineOf);
  const done = child.timeline.items
    .filter(({ content }) => content.case !== "notice" && content.value.role !== Role.USER)
    .map(lineOf);
  check(world, "copied", isDeepStrictEqual(shown, done), () => `it shows [${shown}] for [${done}]`);
  check(
    world,
    "copied",
    callOf(item).result.value.value === answer,
    () => `its answer is "${callOf(item).result.value.value}"`,
  );
}

function lineOf(item: Item): string {
  const call = callOf(item);
  return call
    ? `${intentOf(call)} ${ToolCallState[call.state]}`
    : `${item.content.value.text} ${ItemState[item.state]}`;
}
