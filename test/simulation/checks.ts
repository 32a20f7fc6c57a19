import { isDeepStrictEqual } from "node:util";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { ItemState, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { createView, runStatusOf } from "../../sdk/client/view.js";
import { callsOf, isSettled } from "../../sdk/timeline/calls.js";
import type { Timeline } from "../../sdk/timeline/reducer.js";
import { sessionIdFor } from "../../server/access/identity.js";
import { agentName, answer } from "./agent.js";
import { allCalls, latest, logOf } from "./log.js";
import type { Tab } from "./tab.js";
import { checkPlace, checkShown } from "./users.js";
import { check, type World } from "./world.js";

// The guarantees that hold at every moment. Those about tools, inputs and users are in the files of those names.

const frameMs = 16;

/** At the moment that a server answers, what it acknowledges must be in the database. */
export function checkAcknowledged(world: World, method: string, request, response, userId: string): void {
  if (/subscribe|reserve|release/.test(method) || response.cursor === undefined) return;
  const log = logOf(world, request.sessionId || sessionIdFor({ userId }, agentName, request.sessionKey));
  const { items = [], run } = log.folds[response.cursor] ?? {};
  // A repeat is answered with today's cursor, by which time another run may have begun.
  const atCommit = log.folds[log.requestIds.get(request.requestId)]?.run ?? run;
  const call = callsOf(items).find(({ callId }) => callId === request.callId);
  const hasItem = items.some((item) => item.requestId === request.requestId);
  const isOtherTurn = request.turnId !== undefined && request.turnId !== atCommit?.turnId;
  const tookEffect = {
    sendMessage: hasItem,
    sendAction: hasItem,
    claimToolCall: log.grantors.has(request.claimId),
    submitToolResult:
      call && (request.outcome?.case === "json" ? call.state === ToolCallState.SUCCEEDED : isSettled(call)),
    decideApproval: call?.approval?.approved === request.approved,
    stopRun: ![RunState.RUNNING, RunState.WAITING].includes(atCommit?.state) || isOtherTurn,
    updateManifest: true,
  }[method];
  const isLogged = !request.requestId || log.requestIds.has(request.requestId);
  check(world, "stored", tookEffect && isLogged, () => `${method} is not there at cursor ${response.cursor}`);
}

export function checkTimeline(world: World, tab: Tab): void {
  const { sessionId = "" } = tab.state();
  // A snapshot that is read as its session is deleted may lack items. The tab is then told that it has gone.
  if (world.logs.get(sessionId)?.isDeleted) return;
  const cursor = tab.heard.get(sessionId)?.cursor ?? 0;
  const fold = cursor === 0 ? { items: [] } : world.logs.get(sessionId)?.folds[cursor];
  const difference = fold ? differenceFrom(fold, tab) : "what is not stored";
  check(world, "timeline", !difference, () => `at cursor ${cursor}, ${tab.host.name} shows ${difference}`);
}

/** A tab is checked whenever it publishes. This finds one that should have published, and has not. */
export function checkQuietTabs(world: World): void {
  for (const tab of world.tabs) {
    checkShown(world, tab);
    checkPlace(world, tab);
    const heardAt = tab.heard.get(tab.state().sessionId ?? "")?.at ?? Infinity;
    if (world.clock.now() - Math.max(heardAt, tab.host.pausedUntil ?? 0) > frameMs) checkTimeline(world, tab);
  }
}

/** How the tab differs from this timeline, leaving aside older pages that it has not loaded. */
export function differenceFrom(fold: Timeline, tab: Tab): string | undefined {
  const { items, run, hasOlder } = tab.state();
  const firstId = hasOlder ? Math.min(...items.map(({ id }) => id)) : 0;
  const expected = createView()(fold.items.filter(({ id }) => id >= firstId));
  if (run !== runStatusOf(fold.run?.state)) return `a run that is ${run}, not ${runStatusOf(fold.run?.state)}`;
  if (isDeepStrictEqual(items, expected)) return undefined;
  const index = [...items, undefined].findIndex((item, at) => !isDeepStrictEqual(item, expected[at]));
  return `${JSON.stringify(items[index])} in place of ${JSON.stringify(expected[index])}`;
}

const neverRan = [ToolCallState.DENIED, ToolCallState.CANCELLED, ToolCallState.TIMED_OUT];

export function checkLogs(world: World): void {
  for (const log of world.logs.values()) {
    const { items, run } = latest(log);
    const ids = items.flatMap(({ requestId }) => requestId || []);
    check(world, "stored", new Set(ids).size === ids.length, () => "a message is there twice");
    check(world, "stored", log.messageIds.size === ids.length, () => "a message has gone");
    world.reached.add(`a run is ${RunState[run?.state ?? 0]}`);
    if (run?.followUps.length) {
      world.reached.add("a run has follow-ups");
      check(world, "whole", run.state === RunState.COMPLETED, () => "a run that is not complete has follow-ups");
    }
    for (const { state, content } of items) {
      if (content.case !== "message") continue;
      world.reached.add(`a message is ${ItemState[state]}`);
      const { role, text } = content.value;
      const isRight = state === ItemState.COMPLETE ? text === answer : answer.startsWith(text);
      check(world, "whole", role === Role.USER ? world.inputs.has(text) : isRight, () => `the log has "${text}"`);
    }
  }
  for (const { name, state, inputJson, result } of allCalls(world)) {
    world.reached.add(`a call is ${ToolCallState[state]}`);
    if (name === "question" || !inputJson) continue;
    const { intent } = JSON.parse(inputJson);
    const describe = (): string => `${name} is ${ToolCallState[state]} for ${intent}`;
    if (neverRan.includes(state)) check(world, "truthful", !world.effects.has(intent), describe);
    if (state !== ToolCallState.SUCCEEDED) continue;
    const isOwnResult = !result || result.value.value === JSON.stringify(intent);
    check(world, "truthful", world.effects.has(intent) && isOwnResult, describe);
  }
}
