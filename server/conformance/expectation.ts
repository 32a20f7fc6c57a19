import { isDeepStrictEqual } from "node:util";
import type { Expectation } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { Reported } from "./adapter-process.js";
import { describeItem } from "./describe-item.js";
import type { Traffic } from "./faults.js";
import { firstLaterItemId } from "./later-version.js";

export interface Stored {
  items: Item[];
  sessions: number;
}

export function callsIn(items: Item[]): ToolCall[] {
  return items.flatMap(({ content }) => (content.case === "toolCall" ? content.value : []));
}

/** Throws unless what the client reported, what passed on the wire and what is stored are as expected. */
export function checkExpectation(expected: Expectation, client: Reported, wire: Traffic, state: Stored): void {
  const { items: stored, sessions } = state;
  // Whether to hand out a later version's items is the client's choice.
  const items = [...client.items.values()].filter(({ id }) => id < firstLaterItemId).sort((a, b) => a.id - b.id);
  const shown = items.filter(({ state }) => state !== ItemState.STREAMING);
  const streaming = items.flatMap(({ state, content }) =>
    state === ItemState.STREAMING && content.case === "message" ? content.value.text : [],
  );
  const toolOf = (callId: string): string =>
    callsIn(stored).find((call) => call.callId === callId)?.name ?? `unknown call "${callId}"`;
  const handlers = client.handlers.map(({ verb, callId, text }) => `${toolOf(callId)} ${verb} ${text}`);
  const written = stored.map(describeItem).filter((line) => line.startsWith("user: "));

  checkLines("follow_error", [client.followError], [expected.followError]);
  checkLines("handlers", handlers, expected.handlers);
  if (expected.stored.length > 0) checkLines("stored", stored.map(describeItem), expected.stored);
  if (expected.written.length > 0) checkLines("written", written, expected.written);
  if (expected.outcomes.length > 0) checkLines("outcomes", client.outcomes, expected.outcomes);
  if (expected.held.length > 0) checkSame("held", [...wire.held.keys()], expected.held);
  if (expected.sessions !== undefined) checkSame("sessions", sessions, expected.sessions);
  if (expected.timeline.length > 0) checkLines("timeline", shown.map(describeItem), expected.timeline);
  if (expected.streaming.length > 0) checkLines("streaming", streaming, expected.streaming);
  if (expected.run) checkSame("run", RunState[client.run?.state ?? 0]?.toLowerCase(), expected.run);
  if (expected.snapshots !== undefined) checkSame("snapshots", wire.snapshots, expected.snapshots);
  for (const [method, count] of Object.entries(expected.requests)) {
    checkSame(`requests to ${method}`, wire.requests[method] ?? 0, count);
  }
  if (expected.claimedCalls !== undefined) checkSame("claimed calls", wire.claimedCalls.size, expected.claimedCalls);
  for (const [method, count] of Object.entries(expected.maxRequests)) {
    const actual = wire.requests[method] ?? 0;
    if (actual > count) throw new Error(`requests to ${method}: got ${actual}, expected at most ${count}`);
  }
  for (const [method, count] of Object.entries(expected.minReplies)) {
    const actual = wire.replies[method] ?? 0;
    if (actual < count) throw new Error(`replies to ${method}: got ${actual}, expected at least ${count}`);
  }
}

export function checkSame(what: string, actual: unknown, expected: unknown): void {
  if (isDeepStrictEqual(actual, expected)) return;
  throw new Error(`${what}: got ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`);
}

function checkLines(what: string, lines: string[], patterns: string[]): void {
  const matched = lines.map((line, index) => (matches(line, patterns[index] ?? "") ? patterns[index] : line));
  checkSame(what, matched, patterns);
}

function matches(line: string, pattern: string): boolean {
  const source = pattern.replace(/[^\w\s|]/g, (mark) => (mark === "*" ? ".*" : `\\${mark}`));
  return new RegExp(`^(${source})$`, "s").test(line);
}
