import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { fromText } from "@bufbuild/protobuf/txtpb";
import { type MockInstance, vi } from "vitest";
import { type Case, type Step, SuiteSchema, Upset } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { type Command, Protocol } from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";
import { startAdapter } from "./adapter-process.js";
import { checkExpectation, checkSame } from "./expectation.js";
import { createFaults } from "./faults.js";
import { authorization, startServer } from "./server.js";
import { until } from "./until.js";

const casesFolder = new URL("cases/", import.meta.url);
/** A command's limit is apart from an expectation's, since the first includes starting the process. */
const commandMs = 20_000;
const expectationMs = 10_000;
/** Short, because a case that is meant to fail waits this long in vain. */
const foreseenMs = 3_000;
const pastCompactionMs = 120_000;
const otherClaimId = "other";

export const cases: Case[] = readdirSync(casesFolder).flatMap(
  (file) => fromText(SuiteSchema, readFileSync(new URL(file, casesFolder), "utf8")).cases,
);

/** The clock is the whole process's, so such a case must not run beside another. */
export function movesClock({ steps }: Case): boolean {
  return steps.some(({ kind }) => kind.case === "server" && kind.value === Upset.RECONNECT_AFTER_COMPACTION);
}

/**
 * Takes one adapter through one case, against a server of its own. Gives "passed", or else what went wrong.
 * A verdict that matches `foreseen` is given sooner.
 */
export async function runCase({ steps }: Case, program: string[], protocol: Protocol, foreseen?: RegExp) {
  const faults = createFaults(stealClaim);
  const server = await startServer(protocol === Protocol.GRPC, faults.intercept);
  const adapter = startAdapter(program);
  const { rpc } = server;
  const wire = faults.seen;
  let place = "";
  const verdictOf = (error: Error) => `${place}: ${error.message}`;
  const eventually = (check: () => unknown, ms = expectationMs) =>
    until(check, (error) => (foreseen?.test(verdictOf(error)) ? foreseenMs : ms), adapter.broken);
  const session = () => ({ sessionId: wire.sessionId });
  let clock: MockInstance | undefined;

  async function stored() {
    return wire.sessionId ? (await rpc.getSession(session())).session.items : [];
  }

  async function latestCall(name?: string): Promise<string> {
    const calls = (await stored()).flatMap(({ content }) => (content.case === "toolCall" ? [content.value] : []));
    return calls.findLast((call) => !name || call.name === name)?.callId ?? assert.fail(`There is no call to ${name}.`);
  }

  async function stealClaim(): Promise<void> {
    await rpc.claimToolCall({ ...session(), callId: await latestCall(), claimId: otherClaimId });
  }

  async function filledIn({ case: kind, value }: Command["kind"]) {
    if (value.callId) return { case: kind, value: { ...value, callId: await latestCall(value.callId) } };
    if (kind !== "open") return { case: kind, value };
    const open = { authorization: value.authorization || authorization, sessionId: value.sessionId || wire.sessionId };
    return { case: kind, value: { ...open, baseUrl: server.url, protocol } };
  }

  async function asClient(kind: Command["kind"], refusal = ""): Promise<void> {
    const { outcomes } = adapter.seen;
    if (outcomes.length === 0 && kind.case !== "open") await asClient({ case: "open", value: {} });
    const index = outcomes.length;
    adapter.write({ kind: await filledIn(kind) });
    await eventually(() => assert(outcomes.length > index, `The adapter never finished "${kind.case}".`), commandMs);
    checkSame(`the error code of "${kind.case}"`, outcomes[index], refusal);
  }

  async function asOther(command: Command["kind"]): Promise<void> {
    const { case: kind, value } = await filledIn(command);
    const fields = { ...session(), callId: value.callId, wait: true };
    if (kind === "send") wire.sessionId = (await rpc.sendMessage({ ...fields, text: value })).sessionId;
    else if (kind === "decide") await rpc.decideApproval({ ...fields, approved: value.approved, reason: value.reason });
    else if (kind === "stop") await rpc.stopRun(session());
    else if (kind === "answer") {
      const outcome = { case: "json", value: JSON.stringify({ text: value.result.text }) };
      await rpc.submitToolResult({ ...fields, outcome, claimId: faults.hasStolenClaim() ? otherClaimId : "" });
    } else assert.fail(`The other client cannot "${kind}".`);
  }

  async function upset(what: Upset): Promise<void> {
    await eventually(() => assert(wire.streams > 0, "The client is not following the session."));
    if (what === Upset.RESTART) return server.restart();
    if (what === Upset.DISCONNECT) {
      faults.holdRequests();
      return server.cutConnections();
    }
    if (what === Upset.RECONNECT_AFTER_COMPACTION) {
      const now = Date.now;
      clock = vi.spyOn(Date, "now").mockImplementation(() => now() + pastCompactionMs);
      await server.sweep();
    }
    faults.releaseRequests();
  }

  async function take({ kind: { case: kind, value }, refusal }: Step): Promise<void> {
    if (kind === "client") await asClient(value.kind, refusal);
    else if (kind === "other") await asOther(value.kind);
    else if (kind === "fault") faults.set(value);
    else if (kind === "server") await upset(value);
    else await eventually(async () => checkExpectation(value, adapter.seen, wire, await stored()));
  }

  try {
    for (const [index, step] of steps.entries()) {
      place = `Step ${index + 1}`;
      await take(step);
    }
    place = "At the end";
    adapter.broken.throwIfAborted();
    checkSame("faults that never fired", faults.unfired(), []);
    return "passed";
  } catch (error) {
    return `${verdictOf(error)}\n${adapter.seen.stderr}`.trim();
  } finally {
    await adapter.close();
    await server.close();
    clock?.mockRestore();
  }
}
