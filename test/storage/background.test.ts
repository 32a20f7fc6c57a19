import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { ToolCallState } from "sidecall/protocol";
import { expect, test } from "vitest";
import { temporaryDatabase } from "../database.js";
import { skipTime, startApp } from "../session/app.js";
import { agentWorkingInto, ledgerLines } from "./agent.js";
import { startNode, temporaryLedger } from "./processes.js";

const hour = 60 * 60_000;

test("after SIGKILL, two servers between them finish each kind of waiting work exactly once", async () => {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  // Its clock stands still, so that it renews no lease and fires nothing.
  const victim = await startNode(database, ledger, { agent: "working", now: Date.now() });
  const { sessionId } = await victim.rpc.sendMessage({ text: "work", wait: true });
  const callsFrom = async (rpc) => {
    const { items } = (await rpc.getSession({ sessionId })).session;
    const calls = items.flatMap(({ content }) => (content.case === "toolCall" ? content.value : []));
    return Object.fromEntries(calls.map((call) => [call.form ? "question" : call.name, call]));
  };
  await expect
    .poll(() => callsFrom(victim.rpc))
    .toMatchObject({
      render: { deferred: true },
      refund: { awaitsAnswer: true },
      charge: { progress: { share: 0.5 } },
    });
  await expect.poll(() => ledgerLines(ledger).sort()).toEqual(["charge", "index", "render"]);
  victim.signal("SIGKILL");
  await victim.exited;

  const agent = agentWorkingInto(ledger);
  const nodes = [await startApp(agent, { database }), await startApp(agent, { database })];
  const backends = nodes.map(({ sidecall }) => sidecall.as({ userId: "ann" }));
  await backends[0].post({ sessionId, notice: "Scheduled", deliverTime: timestampFromMs(Date.now() + hour) });
  skipTime(2 * hour);
  const { callId } = (await callsFrom(nodes[0].rpc)).render;
  const settlements = backends.map((each) =>
    each.settleCall({ sessionId, callId, outcome: { case: "json", value: "" } }),
  );
  const [settled] = await Promise.all([
    Promise.allSettled(settlements),
    ...nodes.map(({ sidecall }) => sidecall.sweep()),
  ]);
  expect(settled.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);

  const notices = async () => (await nodes[1].lines(sessionId)).filter((line) => line.startsWith("notice")).sort();
  await expect
    .poll(notices)
    .toEqual([
      "notice: Reminder: Tea",
      "notice: Scheduled",
      "notice: charge did not finish.",
      "notice: index finished.",
      "notice: refund did not finish.",
      "notice: render finished.",
    ]);
  expect(await callsFrom(nodes[1].rpc)).toMatchObject({
    charge: { state: ToolCallState.OUTCOME_UNKNOWN, awaitsAnswer: false },
    refund: { state: ToolCallState.OUTCOME_UNKNOWN, awaitsAnswer: true },
    question: { state: ToolCallState.CANCELLED },
  });
  expect(ledgerLines(ledger).sort()).toEqual(["charge", "index", "index", "render"]);
  await expect.poll(async () => (await nodes[1].lines(sessionId)).at(-1)).toMatch(/^assistant: Noted/);
});
