import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { CancelCause, ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callsOf, isSettled } from "../../sdk/timeline/calls.js";
import type { Timeline } from "../../sdk/timeline/reducer.js";
import type { Log } from "./log.js";
import type { Call } from "./script.js";
import type { Tab, TabMemory } from "./tab.js";
import { type Authorship, authorshipIn } from "./users.js";
import { check, type World } from "./world.js";

// What people have written, and what must become of it.

/** A message or a widget action. Its text, which is an action's payload, names it. */
export interface Input extends Authorship {
  text: string;
  /** Counts up through a script. */
  order: number;
  /** The calls of each step with which the model answers it. */
  plan: Call[][];
  /** The tab in which it was written, and the conversation. */
  memory: TabMemory;
  key: string;
  /** Undefined until that tab has shown it. */
  sessionId: string | undefined;
  /** When a person last asked for it to go, by the wall clock. */
  askedTime: number;
  /** Once, and once more for each Retry after a Stop. */
  copiesAllowed: number;
  /** The request id of each copy that the server has stored. */
  requestIds: Set<string>;
  /** Where the server has stored it. */
  logs: Set<Log>;
  hasSteppedAside?: boolean;
  mayBeDiscarded?: boolean;
  /** The last Stop that was meant for it, unless it has been sent again since. */
  stop?: Stop;
}

export interface Stop {
  tab: Tab;
  /** How many inputs had been written, or sent again, when it was pressed. */
  after: number;
  isStored?: boolean;
}

const maxAgeMs = 10 * 60_000;

/** The name of the last input that this text or JSON mentions. */
export function textIn(value: unknown): string | undefined {
  return JSON.stringify(value)
    .match(/(message|action) \d+/g)
    ?.at(-1);
}

export function write(world: World, tab: Tab, kind: "message" | "action", plan: Call[][]): string {
  const text = `${kind} ${world.inputs.size}`;
  const { conversationKey: key, sessionId } = tab.state();
  world.inputs.set(text, {
    ...{ text, order: world.inputCount++, plan, memory: tab.memory, key, sessionId, askedTime: Date.now() },
    ...{ copiesAllowed: 1, requestIds: new Set(), logs: new Set(), ...authorshipIn(world, tab) },
  });
  return text;
}

/** Whoever presses Retry makes the text their own. */
export function resend(world: World, tab: Tab, message): void {
  const input = world.inputs.get(textIn(message));
  const { authors, isUnsigned } = authorshipIn(world, tab);
  input.authors.push(...authors);
  input.isUnsigned ||= isUnsigned;
  input.askedTime = Date.now();
  // The Stop may have been pressed in another tab, so that this one still shows the input as waiting.
  if (input.stop || message.cause?.kind === "stopped") input.copiesAllowed++;
  if (input.stop || message.status === "failed") Object.assign(input, { order: world.inputCount++, stop: undefined });
  tab.act((overlay) => overlay.resend(message.requestId));
}

/** Presses Stop, if the tab shows the button. It is meant for the turn that shows, and all that is on its way. */
export function pressStop(world: World, tab: Tab): void {
  const { items, outbox, run } = tab.state();
  const coming = [...items.filter((item) => item.status === "queued"), ...outbox.filter((m) => m.status !== "failed")];
  const isActive = run === "running" || run === "waiting";
  if (!isActive && coming.length === 0) return;
  const turnId = Math.max(...items.map((item) => item.turnId));
  const turn = items.filter((item) => isActive && item.turnId === turnId);
  const stop = { tab, after: world.inputCount };
  for (const shown of [...turn, ...coming]) Object.assign(world.inputs.get(textIn(shown)) ?? {}, { stop });
  const { localStorage } = world.browser;
  const before = new Set(localStorage.keys());
  tab.act((overlay) => overlay.stop());
  // Nothing public gives a Stop's request id, and a later page may be the one that sends it.
  const stored = [...localStorage].find(([key, value]) => !before.has(key) && value.includes("stopRun"));
  world.stops.set(stored ? JSON.parse(stored[1]).requestId : `unstored ${world.stops.size}`, stop);
}

export function noteOutbox(world: World, tab: Tab): void {
  const { outbox, conversationKey, sessionId } = tab.state();
  for (const input of world.inputs.values()) {
    if (input.memory === tab.memory && input.key === conversationKey) input.sessionId ??= sessionId;
  }
  for (const message of outbox) {
    const { status, cause } = message;
    if (status !== "sending") world.reached.add(`an input is ${status}: ${cause?.kind}`);
    if (status === "failed") world.inputs.get(textIn(message)).hasSteppedAside = true;
  }
}

/** As a request leaves a page. */
export function checkNotStale(world: World, { text, payloadJson }): void {
  const input = world.inputs.get(textIn([text, payloadJson]));
  const isFresh = !input || Date.now() - input.askedTime < maxAgeMs;
  check(world, "fresh", isFresh, () => `"${input.text}" goes after ${Date.now() - input.askedTime} ms`);
}

function inputOf(world: World, { content }: Item): Input | undefined {
  if (content.case === "action") return world.inputs.get(textIn(content.value.payloadJson));
  return content.case === "message" && content.value.role === Role.USER
    ? world.inputs.get(content.value.text)
    : undefined;
}

function checkArrival(world: World, log: Log, input: Input, requestId: string): void {
  const { text, authors, requestIds, logs } = input;
  if (logs.has(log) && requestIds.has(requestId)) return;
  const overtaker = [...world.inputs.values()].find(
    (other) =>
      other.logs.has(log) &&
      // Until the server has named a new conversation's session, a tab cannot tell that a thread is the same one.
      (other.key === input.key || input.sessionId) &&
      other.memory === input.memory &&
      other.order > input.order &&
      !other.hasSteppedAside,
  );
  const isInOrder = !overtaker || input.hasSteppedAside || input.mayBeDiscarded || input.stop;
  check(world, "ordered", isInOrder, () => `"${text}" has come after "${overtaker.text}"`);
  check(world, "own", authors.includes(log.owner), () => `"${text}" of [${authors}] is stored as ${log.owner}'s`);
  requestIds.add(requestId);
  logs.add(log);
  const copies = Math.max(requestIds.size, [...logs].filter(({ isDeleted }) => !isDeleted).length);
  check(world, "stored", copies <= input.copiesAllowed, () => `"${text}" is there ${copies} times`);
}

/** Checks one entry of a log: the items that it puts, and the timelines on either side of it. */
export function checkEntry(world: World, log: Log, put: Item[], requestId: string | undefined): void {
  const [before, after] = log.folds.slice(-2) as Timeline[];
  const arrivals = put.filter((item) => inputOf(world, item));
  for (const item of arrivals) checkArrival(world, log, inputOf(world, item), item.requestId);

  const hasMessage = arrivals.some(({ content }) => content.case === "message");
  const isAction = arrivals.some((item) => item.content.case === "action" && item.requestId === requestId);
  if (isAction && callsOf(before.items).some((call) => !isSettled(call)))
    world.reached.add("an action meets an open call");
  for (const call of callsOf(put)) {
    const givesWay = (isAction && isSettled(call)) || call.cancelCause === CancelCause.NEW_MESSAGE;
    check(world, "harmless", hasMessage || !givesWay, () => `${call.name} is ${ToolCallState[call.state]}`);
    if (call.cancelCause) world.reached.add(`a call is put off: ${CancelCause[call.cancelCause]}`);
    const wasStarted = callsOf(before.items).some(
      ({ callId, state }) => callId === call.callId && state === call.state,
    );
    if (call.state !== ToolCallState.EXECUTING || wasStarted) continue;
    const input = world.inputs.get(textIn(call.inputJson));
    check(world, "withdrawn", !input.stop?.isStored, () => `${call.name} starts for "${input.text}"`);
  }

  const stop = world.stops.get(requestId);
  if (stop) stop.isStored = true;
  if (stop && [RunState.RUNNING, RunState.WAITING].includes(after.run?.state))
    world.reached.add("a late Stop spares a turn");
  if (after.run?.state !== RunState.STOPPED || before.run?.state === RunState.STOPPED) return;
  const turn = after.items.flatMap((item) => (item.turnId === after.run.turnId && inputOf(world, item)) || []);
  const { after: count } = stop ?? [...world.stops.values()].at(-1);
  const wasMeant = turn.some(({ order, hasSteppedAside }) => order < count || hasSteppedAside);
  check(world, "spared", wasMeant, () => `Stop has ended the turn of "${turn[0].text}", which was written after it`);
}
