import { request as httpRequest } from "node:http";
import { fromBinary } from "@bufbuild/protobuf";
import { Need, RunState } from "sidecall/protocol";
import { expect, test } from "vitest";
import { EntrySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { stopClock } from "../clock.js";
import { rowsIn, temporaryDatabase } from "../database.js";
import { skipTime, startApp } from "../session/app.js";
import { agentPayingInto, longAnswer, paymentsIn } from "./agent.js";
import { startNode, temporaryLedger } from "./processes.js";

/** One whole turn. Its request ids make it safe to play again from the start. */
async function playTurn(rpc, acknowledged = {}) {
  const send = (wait) => rpc.sendMessage({ text: "pay", requestId: "first", wait });
  Object.assign(acknowledged, await send(false));
  let { sessionId, turn } = await send(true);
  while (turn.state === RunState.WAITING) {
    const [{ callId, needs }] = turn.pendingCalls;
    const call = { sessionId, callId, requestId: needs === Need.APPROVAL ? "approval" : callId };
    const answer = (wait) =>
      needs === Need.APPROVAL
        ? rpc.decideApproval({ ...call, wait, approved: true })
        : rpc.submitToolResult({ ...call, wait, outcome: { case: "text", value: "page" } });
    Object.assign(acknowledged, await answer(false));
    ({ turn } = await answer(true));
  }
  return sessionId;
}

/** Kills a server at this point of a turn, has the next finish it, and says what came of the payment, if it died. */
async function outcomeOfDeath(dieAfter) {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  const victim = await startNode(database, ledger, { dieAfter });
  const acknowledged = {};
  if (await playTurn(victim.rpc, acknowledged).catch(() => false)) return undefined;
  expect(await victim.exited).toEqual([null, "SIGKILL"]);

  // Before anything is sent again, which would hide a loss.
  const [stored] = await rowsIn(database, "sessions");
  expect(stored.seq).toBeGreaterThanOrEqual(acknowledged.cursor ?? 1);

  const next = await startApp(agentPayingInto(ledger), { database });
  await next.sidecall.sweep();
  const lines = (await next.lines(await playTurn(next.rpc))).filter((line) => !line.startsWith("Receipt"));
  const outcome = lines[4];
  expect(lines).toEqual([
    "user: pay",
    "reasoning: Hm",
    "assistant: Paying now",
    "read succeeded",
    outcome,
    "assistant: All done",
  ]);
  await next.sidecall.close();
  return `${outcome} ${paymentsIn(ledger)}`;
}

test("killed after each entry of a turn in turn, the next server finishes it, and nothing is paid twice", async () => {
  // To each server that follows, a dead one's leases have run out.
  skipTime(11_000);
  // How many entries a step takes varies from one turn to the next, so counting them could step over this one.
  expect(await outcomeOfDeath("approval")).toBe("pay outcome_unknown 0");
  const outcomes = [];
  for (let outcome = await outcomeOfDeath(1); outcome; outcome = await outcomeOfDeath(outcomes.length + 1)) {
    expect(["pay succeeded 1", "pay outcome_unknown 0", "pay outcome_unknown 1"]).toContain(outcome);
    outcomes.push(outcome);
  }
  expect(outcomes[0]).toBe("pay succeeded 1");
  expect(outcomes.length).toBeGreaterThan(7);
}, 120_000);

async function twoServersWithOneTalking(options) {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  // On both servers, so that a lease ends only by a handover or by the test's doing.
  const node = await startNode(database, ledger, { ...options, now: stopClock() });
  const other = await startApp(agentPayingInto(ledger), { database });
  const { sessionId } = await node.rpc.sendMessage({ text: "talk" });
  await expect.poll(() => other.lines(sessionId)).toHaveLength(2);
  return { node, other, sessionId, whole: ["user: talk", `assistant: ${longAnswer}`] };
}

test("a server that wakes after its lease was taken writes nothing", async () => {
  const { node, other, sessionId, whole } = await twoServersWithOneTalking({ dieAfter: 3, dieBy: "SIGSTOP" });
  await expect.poll(async () => (await other.session(sessionId)).cursor).toBe(3);
  await other.skip(11_000);
  // The text is whole before its step has ended.
  await expect.poll(async () => (await other.session(sessionId)).run.state).toBe(RunState.COMPLETED);
  expect(await other.lines(sessionId)).toEqual(whole);
  const taken = await other.session(sessionId);
  node.signal("SIGCONT");
  expect((await node.rpc.getSession({ sessionId })).session).toEqual(taken);
  node.signal("SIGTERM");
  await node.exited;
  expect(await other.session(sessionId)).toEqual(taken);
  expect(taken.items[1].stepId).toBe(2);
});

test("on SIGTERM a run is handed over, and a client behind a load balancer sees no error", async () => {
  // At this pace, its answer would outlast the test.
  const { node, other, sessionId } = await twoServersWithOneTalking({ delayMs: 400 });
  let hasLeft = false;
  // The client's first stream is on the server that leaves.
  other.intercept = (request, response, pass) => {
    if (hasLeft) return pass();
    const { url, method, headers } = request;
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(httpRequest(node.url + url, { method, headers }, relay));
  };
  const overlay = other.overlay({ sessionId });
  overlay.connect();
  await expect.poll(() => overlay.getStore().getState().connection).toBe("live");
  const seen = new Set();
  overlay.getStore().subscribe(({ connection, error }) => seen.add(error ?? connection));
  hasLeft = true;
  node.signal("SIGTERM");
  expect(await node.exited).toEqual([0, null]);
  expect((await overlay.whenIdle()).items.map(({ text }) => text)).toEqual(["talk", longAnswer]);
  expect([[...seen], node.logged]).toEqual([["live"], []]);
  const entries = (await rowsIn(other.database, "entries")).map(({ bytes }) => fromBinary(EntrySchema, bytes));
  expect(entries.flatMap(({ control }) => control?.leases ?? [])).toContainEqual(
    expect.objectContaining({ handedOver: true }),
  );
});
