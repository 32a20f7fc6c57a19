import assert from "node:assert/strict";
import { type Item, ItemState, RunState } from "sidecall/protocol";
import type { Expectation } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { firstLaterItemId } from "../compatibility/later-version.js";
import { describeItem } from "../session/app.js";

export interface Stored {
  items: Item[];
  sessions: number;
}

/** Throws unless what the client reported, what passed on the wire and what is stored are as expected. */
export function checkExpectation(expected: Expectation, client, wire, { items: stored, sessions }: Stored): void {
  // Whether to hand out a later version's items is the client's choice.
  const shown = [...client.items.values()]
    .filter(({ id, state }) => id < firstLaterItemId && state !== ItemState.STREAMING)
    .sort((a, b) => a.id - b.id);
  const toolOf = (callId: string): string =>
    stored.find(({ content }) => content.value.callId === callId)?.content.value.name ?? `unknown call "${callId}"`;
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
  if (expected.run) checkSame("run", RunState[client.run?.state]?.toLowerCase(), expected.run);
  if (expected.snapshots !== undefined) checkSame("snapshots", wire.snapshots, expected.snapshots);
  for (const [method, count] of Object.entries(expected.requests)) {
    checkSame(`requests to ${method}`, wire.requests[method] ?? 0, count);
  }
  if (expected.claimedCalls !== undefined) checkSame("claimed calls", wire.claimedCalls.size, expected.claimedCalls);
  for (const [method, count] of Object.entries(expected.maxRequests)) {
    checkSame(`requests to ${method}`, Math.max(wire.requests[method] ?? 0, count), count);
  }
  for (const [method, count] of Object.entries(expected.minReplies)) {
    checkSame(`replies to ${method}`, Math.min(wire.replies[method] ?? 0, count), count);
  }
}

export function checkSame(what: string, actual: unknown, expected: unknown): void {
  assert.deepEqual(actual, expected, `${what}: got ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`);
}

function checkLines(what: string, lines: string[], patterns: string[]): void {
  const matched = lines.map((line, index) => (matches(line, patterns[index] ?? "") ? patterns[index] : line));
  checkSame(what, matched, patterns);
}

function matches(line: string, pattern: string): boolean {
  const source = pattern.replace(/[^\w\s]/g, (mark) => (mark === "*" ? ".*" : `\\${mark}`));
  return new RegExp(`^${source}$`, "s").test(line);
}
