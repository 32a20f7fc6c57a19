import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { fromText } from "@bufbuild/protobuf/txtpb";
import { type MockInstance, vi } from "vitest";
import {
  type Case,
  type Expectation,
  type Step,
  SuiteSchema,
  Upset,
} from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { type Command, Protocol } from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";
import { queuedMessages } from "../../sdk/contract/limits.js";
import { startAdapter } from "./adapter-process.js";
import { checkExpectation, checkSame, type Stored } from "./expectation.js";
import { createFaults } from "./faults.js";
import { authorization, startServer } from "./server.js";
import { tools } from "./tools.js";
import { until } from "./until.js";

const casesFolder = new URL("cases/", import.meta.url);
/** Long enough to start the process, or for a client to back off through an outage. */
const patienceMs = 30_000;
/** How late a held request is, at the least: time for a client that does not wait for it to show that. */
const latenessMs = 400;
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
 * A verdict that matches `foreseen` is given sooner, and the client gets longer to show its flaw.
 */
export async function runCase({ steps }: Case, program: string[], protocol: Protocol, foreseen?: RegExp) {
  const faults = createFaults({ stealClaim, deliver: (method, request) => rpc[method.localName](request) });
  const server = await startServer(protocol === Protocol.GRPC, faults.intercept);
  const adapter = startAdapter(program);
  const { rpc } = server;
  const wire = faults.seen;
  let place = "";
  const verdictOf = (error: Error) => `${place}: ${error.message}`;
  const eventually = (check: () => unknown) =>
    until(check, (error) => (foreseen?.test(verdictOf(error)) ? foreseenMs : patienceMs), adapter.broken);
  const session = () => ({ sessionId: wire.sessionId });
  const startedIds: number[] = [];
  let clock: MockInstance | undefined;

  async function stored(): Promise<Stored> {
    const { sessions } = await rpc.listSessions({});
    const items = sessions[0] ? (await rpc.getSession({ sessionId: sessions[0].id })).session.items : [];
    return { items, sessions: sessions.length };
  }

  async function latestCall(name?: string): Promise<string> {
    const calls = (await stored()).items.flatMap(({ content }) => (content.case === "toolCall" ? [content.value] : []));
    return calls.findLast((call) => !name || call.name === name)?.callId ?? assert.fail(`There is no call to ${name}.`);
  }

  async function stealClaim(): Promise<void> {
    // This takes the call whether or not the model is still writing it.
    await rpc.reserveToolCall({ ...session(), callId: await latestCall(), claimId: otherClaimId });
  }

  async function filledIn({ case: kind, value }: Command["kind"]) {
    if (value.callId) return { case: kind, value: { ...value, callId: await latestCall(value.callId) } };
    if (kind !== "open") return { case: kind, value };
    const open = { authorization: value.authorization || authorization, sessionId: value.sessionId || wire.sessionId };
    return { case: kind, value: { ...open, baseUrl: server.url, protocol } };
  }

  async function start(kind: Command["kind"]): Promise<number> {
    if (adapter.seen.outcomes.length === 0 && kind.case !== "open") await asClient({ case: "open", value: {} });
    return adapter.write(await filledIn(kind));
  }

  async function asClient(kind: Command["kind"], refusal = ""): Promise<void> {
    const { outcomes } = adapter.seen;
    const id = await start(kind);
    await eventually(() => assert(outcomes[id] !== "pending", `The adapter never finished "${kind.case}".`));
    checkSame(`the outcome of "${kind.case}"`, outcomes[id], refusal || "ok");
  }

  async function asOther(command: Command["kind"], scope: string): Promise<void> {
    const { case: kind, value } = await filledIn(command);
    const manifest = scope ? { tools: Object.keys(tools).map((name) => ({ name, scope })) } : undefined;
    const fields = { ...session(), callId: value.callId, manifest, wait: true };
    if (kind === "send") wire.sessionId = (await rpc.sendMessage({ ...fields, text: value })).sessionId;
    else if (kind === "decide") await rpc.decideApproval({ ...fields, approved: value.approved, reason: value.reason });
    else if (kind === "stop") await rpc.stopRun(session());
    else if (kind === "answer") {
      const outcome = { case: "json", value: JSON.stringify({ text: value.result.text }) };
      await rpc.submitToolResult({ ...fields, outcome, claimId: faults.hasStolenClaim() ? otherClaimId : "" });
    } else assert.fail(`The other client cannot "${kind}".`);
  }

  const whenFollowing = () => eventually(() => assert(wire.streams > 0, "The client is not following the session."));
  const upsets = {
    [Upset.RESTART]: () => whenFollowing().then(server.restart),
    [Upset.DISCONNECT]: () => whenFollowing().then(faults.disconnect).then(server.cutConnections),
    [Upset.RECONNECT]: () => whenFollowing().then(faults.reconnect),
    async [Upset.RECONNECT_AFTER_COMPACTION]() {
      await whenFollowing();
      const now = Date.now;
      clock = vi.spyOn(Date, "now").mockImplementation(() => now() + pastCompactionMs);
      await server.sweep();
      faults.reconnect();
    },
    [Upset.BACK_UP]: server.backUp,
    [Upset.RESTORE]: server.restore,
    [Upset.CHANGE_USER]() {
      server.changeUser();
      for (const held of wire.held.values()) held.end();
    },
    async [Upset.FILL_QUEUE]() {
      for (let count = 0; count < queuedMessages; count++) await rpc.sendMessage({ ...session(), text: "filler" });
    },
  };

  async function release(method: string): Promise<void> {
    await eventually(() => assert(wire.held.has(method), `No request to ${method} is held.`));
    await delay(foreseen ? foreseenMs : latenessMs);
    const held = wire.held.get(method);
    await held.deliver();
    held.end();
  }

  async function check(expected: Expectation): Promise<void> {
    const state = await stored();
    const outcomes = startedIds.map((id) => adapter.seen.outcomes[id]);
    checkExpectation(expected, { ...adapter.seen, outcomes }, wire, state);
  }

  async function take({ kind: { case: kind, value }, refusal, scope }: Step): Promise<void> {
    if (kind === "client") await asClient(value.kind, refusal);
    else if (kind === "start") startedIds.push(await start(value.kind));
    else if (kind === "other") await asOther(value.kind, scope);
    else if (kind === "fault") faults.set(value);
    else if (kind === "release") await release(value);
    else if (kind === "server") await upsets[value]();
    else await eventually(() => check(value));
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
