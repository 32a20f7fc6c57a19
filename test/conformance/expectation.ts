import assert from "node:assert/strict";
import { type Item, ItemState, RunState } from "sidecall/protocol";
import type { Expectation } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { firstLaterItemId } from "../compatibility/later-version.js";
import { describeItem } from "../session/app.js";

/** Throws unless what the client reported, what passed on the wire and what is stored are as expected. */
export function checkExpectation(expected: Expectation, client, wire, stored: Item[]): void {
  // Whether to hand out a later version's items is the client's choice.
  const shown = [...client.items.values()]
    .filter(({ id, state }) => id < firstLaterItemId && state !== ItemState.STREAMING)
    .sort((a, b) => a.id - b.id);
  const toolOf = (callId: string): string =>
    stored.find(({ content }) => content.value.callId === callId)?.content.value.name ?? `unknown call "${callId}"`;
  const handlers = client.handlers.map(({ verb, callId, text }) => `${toolOf(callId)} ${verb} ${text}`);

  checkSame("follow_error", client.followError, expected.followError);
  checkLines("handlers", handlers, expected.handlers);
  if (expected.stored.length > 0) checkLines("stored", stored.map(describeItem), expected.stored);
  if (expected.timeline.length > 0) checkLines("timeline", shown.map(describeItem), expected.timeline);
  if (expected.run) checkSame("run", RunState[client.run?.state]?.toLowerCase(), expected.run);
  if (expected.snapshots !== undefined) checkSame("snapshots", wire.snapshots, expected.snapshots);
  for (const [method, count] of Object.entries(expected.requests)) {
    checkSame(`requests to ${method}`, wire.requests[method] ?? 0, count);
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
