import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { toText } from "@bufbuild/protobuf/txtpb";
import {
  type Case,
  type Expectation,
  type Step,
  StepSchema,
  Upset,
} from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { type Command, type Open, Protocol } from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";
import { queuedMessages } from "../../sdk/contract/limits.js";
import { type CommandKind, startAdapter } from "./adapter-process.js";
import { callsIn, checkExpectation, checkSame, type Stored } from "./expectation.js";
import { createFaults } from "./faults.js";
import { authorization, startServer } from "./server.js";
import { tools } from "./tools.js";
import { until } from "./until.js";

/** Long enough to start the process, or for a client to back off through an outage. */
const usualPatienceMs = 30_000;
/** The longest of the protocol's timeouts. */
const silenceMs = 35_000;
/** How late a held request is, at the least: time for a client that does not wait for it to show that. */
const latenessMs = 400;
/** Short, because a case that is meant to fail waits this long in vain. */
const foreseenMs = 3_000;
const pastCompactionMs = 120_000;
const otherClaimId = "other";

/** Whether the case waits for one of the client's timeouts. */
export function stalls({ steps }: Case): boolean {
  return steps.some(
    ({ kind }) => kind.case === "client" && kind.value.kind.case === "open" && kind.value.kind.value.stalls,
  );
}

function describeStep(step: Step, index: number): string {
  const text = toText(StepSchema, step).replace(/\n\s*/g, " ");
  return `  ${index + 1}. ${text.trim()}`;
}

/**
 * Takes one adapter through one case, against a server of its own. Gives "passed", or else what went wrong.
 * A verdict that matches `foreseen` is given sooner, and the client gets longer to show its flaw.
 */
export async function runCase(chosen: Case, program: readonly string[], protocol: Protocol, foreseen?: RegExp) {
  const broken = new AbortController();
  const fail = (why: string): void => broken.abort(new Error(why));
  const faults = createFaults({
    stealClaim,
    deliver: (method, request) => Reflect.get(rpc(), method.localName)(request),
    fail,
  });
  const server = await startServer(protocol === Protocol.GRPC, faults.intercept);
  const adapter = startAdapter(program, fail);
  const rpc: typeof server.rpc = server.rpc;
  const wire = faults.seen;
  const patienceMs = usualPatienceMs + (stalls(chosen) ? silenceMs : 0);
  const taken: Step[] = [];
  let place = "";
  const verdictOf = (error: Error) => `${place}: ${error.message}`;
  const eventually = (check: () => unknown) =>
    until(check, (error) => (foreseen?.test(verdictOf(error)) ? foreseenMs : patienceMs), broken.signal);
  const session = () => ({ sessionId: wire.sessionId });
  const startedIds: number[] = [];

  async function stored(): Promise<Stored> {
    const { sessions } = await rpc().listSessions({});
    const newest = sessions[0] && (await rpc().getSession({ sessionId: sessions[0].id })).session;
    return { items: newest?.items ?? [], sessions: sessions.length };
  }

  async function latestCall(name?: string): Promise<string> {
    const call = callsIn((await stored()).items).findLast((each) => !name || each.name === name);
    return call?.callId ?? assert.fail(`There is no call to ${name}.`);
  }

  async function stealClaim(): Promise<void> {
    // This takes the call whether or not the model is still writing it.
    await rpc().reserveToolCall({ ...session(), callId: await latestCall(), claimId: otherClaimId });
  }

  function opening(open: Partial<Open> = {}): CommandKind {
    const given = { authorization: open.authorization || authorization, sessionId: open.sessionId || wire.sessionId };
    return {
      case: "open",
      value: { ...given, deltas: open.deltas, stalls: open.stalls, baseUrl: server.url, protocol },
    };
  }

  async function withCallId({ kind }: Command): Promise<Command["kind"]> {
    if (kind.case !== "decide" && kind.case !== "answer") return kind;
    return { ...kind, value: { ...kind.value, callId: await latestCall(kind.value.callId) } } as Command["kind"];
  }

  async function start(command: Command): Promise<number> {
    if (command.kind.case === "open") return adapter.write(opening(command.kind.value));
    if (adapter.seen.outcomes.length === 0) await finish("open", adapter.write(opening()));
    return adapter.write(await withCallId(command));
  }

  async function finish(name: string | undefined, id: number, refusal = ""): Promise<void> {
    const { outcomes } = adapter.seen;
    const hint = id === 0 ? ' It must answer {"done": {}} on stdout, and flush each line.' : "";
    await eventually(() => assert(outcomes[id] !== "pending", `The adapter never finished "${name}".${hint}`));
    checkSame(`the outcome of "${name}"`, outcomes[id], refusal || "ok");
  }

  async function asOther(command: Command, scope: string): Promise<void> {
    const { case: kind, value } = await withCallId(command);
    const manifest = scope ? { tools: Object.keys(tools).map((name) => ({ name, scope })) } : undefined;
    const fields = { ...session(), manifest, wait: true };
    if (kind === "send") wire.sessionId = (await rpc().sendMessage({ ...fields, text: value })).sessionId;
    else if (kind === "stop") await rpc().stopRun(session());
    else if (kind === "decide") {
      await rpc().decideApproval({ ...fields, callId: value.callId, approved: value.approved, reason: value.reason });
    } else if (kind === "answer") {
      const outcome = { case: "json", value: JSON.stringify({ text: value.result?.text }) } as const;
      const claimId = faults.hasStolenClaim() ? otherClaimId : "";
      await rpc().submitToolResult({ ...fields, callId: value.callId, outcome, claimId });
    } else assert.fail(`The other client cannot "${kind}".`);
  }

  const whenFollowing = () => eventually(() => assert(wire.streams.size, "The client is not following the session."));
  const upsets: Record<Upset, () => unknown> = {
    [Upset.UNSPECIFIED]: () => assert.fail("The step names no upset."),
    [Upset.RESTART]: () => whenFollowing().then(server.restart),
    [Upset.DISCONNECT]: () => whenFollowing().then(faults.disconnect).then(server.cutConnections),
    [Upset.RECONNECT]: () => whenFollowing().then(faults.reconnect),
    async [Upset.RECONNECT_AFTER_COMPACTION]() {
      await whenFollowing();
      await server.skipTime(pastCompactionMs);
      faults.reconnect();
    },
    [Upset.BACK_UP]: server.backUp,
    [Upset.RESTORE]: server.restore,
    [Upset.CHANGE_USER]() {
      server.changeUser();
      for (const held of wire.held.values()) held.end();
    },
    async [Upset.FILL_QUEUE]() {
      for (let count = 0; count < queuedMessages; count++) await rpc().sendMessage({ ...session(), text: "filler" });
    },
    [Upset.SILENCE]: () => whenFollowing().then(faults.silence),
  };

  async function release(method: string): Promise<void> {
    await eventually(() => assert(wire.held.has(method), `No request to ${method} is held.`));
    await delay(foreseen ? foreseenMs : latenessMs);
    const held = wire.held.get(method);
    await held?.deliver();
    held?.end();
  }

  async function check(expected: Expectation): Promise<void> {
    const state = await stored();
    const outcomes = startedIds.map((id) => adapter.seen.outcomes[id] ?? "");
    checkExpectation(expected, { ...adapter.seen, outcomes }, wire, state);
  }

  async function take({ kind: { case: kind, value }, refusal, scope }: Step): Promise<void> {
    if (kind === "client") await finish(value.kind.case, await start(value), refusal);
    if (kind === "start") startedIds.push(await start(value));
    if (kind === "other") await asOther(value, scope);
    if (kind === "fault") faults.set(value);
    if (kind === "release") await release(value);
    if (kind === "server") await upsets[value]();
    if (kind === "expect") await eventually(() => check(value));
  }

  try {
    for (const step of chosen.steps) {
      place = `Step ${taken.push(step)}`;
      await take(step);
    }
    place = "At the end";
    broken.signal.throwIfAborted();
    checkSame("faults that never fired", faults.unfired(), []);
    return "passed";
  } catch (error) {
    const logs = [adapter.seen.stderr.trim(), ...server.log].filter(Boolean);
    return [verdictOf(error as Error), ...logs, "The steps so far:", ...taken.map(describeStep)].join("\n");
  } finally {
    await adapter.close();
    await server.close();
  }
}
