import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { InspectService } from "sidecall/protocol";
import { agentTool, createSidecall, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { createTestClock } from "../clock.js";
import { execute, tableIn } from "../database.js";
import { backendTool, question, refusal, skipTime, startApp } from "../session/app.js";
import { call, finish, manualModel, text } from "../session/models.js";
import { adminOf } from "../storage/admin.js";

const [minute, hour] = [60_000, 3_600_000];

/** Moves to the start of an hour, and gives the function from minutes after it to timestamps. */
function startAnHour() {
  const start = Math.ceil(Date.now() / hour) * hour;
  skipTime(start - Date.now());
  return (...minutes) => minutes.map((each) => timestampFromMs(start + each * minute));
}

const titlesOf = ({ sessions }) => sessions.map(({ summary }) => summary.title);

test("cached tokens, first tokens and cost add up, and a model with no price is counted apart", async () => {
  const [model, other] = [manualModel(), { ...scriptedModel(["Free."]), modelId: "constructor" }];
  let elapsed = 0;
  const clock = { ...createTestClock(), elapsed: () => elapsed };
  const manual = { input: 2, cachedInput: 0.5, cacheWriteInput: 4, output: 10 };
  const prices = { currency: "EUR", perMillionTokens: { manual } };
  const app = await startApp(undefined, { agents: { test: { model }, other: { model: other } }, prices, clock });
  const usage = { inputTokens: { total: 1_000, cacheRead: 600, cacheWrite: 100 }, outputTokens: { total: 50 } };
  for (const waitMs of [200, 700]) {
    const asked = app.ask("go", { agent: "test" });
    const request = await model.next();
    elapsed += waitMs;
    request.end(text("Done."), { ...finish(), usage });
    await asked;
  }
  await app.ask("go", { agent: "other" });

  const admin = await adminOf(app, InspectService);
  const sum = (agent) => admin.getActivity({ agent, periodCount: 1, periodHours: 2 });
  expect(await sum("test")).toMatchObject({
    currency: "EUR",
    periods: [{ cachedInputTokens: 1_200, timedSteps: 2, totalFirstTokenMs: 900, maxFirstTokenMs: 700 }],
  });
  const cost = expect.closeTo((2 * (300 * 2 + 600 * 0.5 + 100 * 4 + 50 * 10)) / 1e6, 9);
  expect((await sum("")).periods).toMatchObject([{ steps: 3, pricedSteps: 2, cost }]);
  await app.restart({ prices: undefined });
  expect((await sum("")).currency).toBe("");
});

test.each([
  [{ m: { input: 1, output: 1 } }, "`prices` needs `perMillionTokens`"],
  [{ currency: "€", perMillionTokens: {} }, "`prices.currency` must be a code"],
  [{ perMillionTokens: { m: { input: 1 } } }, '["m"].output` must be a number'],
  [{ perMillionTokens: { m: { input: 1, output: 1, cached: 1 } } }, 'has "cached", and takes only'],
])("the prices %j are refused", (prices, message) => {
  const options = { agents: { test: { model: scriptedModel([]) } }, authenticate: () => null, database: ":memory:" };
  expect(() => createSidecall({ ...options, prices })).toThrow(message);
});

test("every call counts in the period in which it was made, and that period's filters find its session", async () => {
  const model = manualModel();
  const refund = implement(backendTool("refund"), () => Promise.reject(new Error()));
  const app = await startApp({ model, tools: [refund, question] });
  const at = startAnHour();
  const begin = async (title, name, input = "{}") => {
    const asked = app.ask(title);
    (await model.next()).end(call(name, input), finish("tool-calls"));
    return { asked };
  };
  const end = async (command) => {
    (await model.next()).end(text("Done."), finish());
    await command;
  };
  const waiting = async (title, name) => {
    const { sessionId, turn } = await (await begin(title, name)).asked;
    return { sessionId, callId: turn.pendingCalls[0].callId, wait: true };
  };
  const [late, denied, human] = [
    await waiting("late", "refund"),
    await waiting("no", "refund"),
    await waiting("human", "ask"),
  ];
  skipTime(30 * minute);
  await end(app.rpc.decideApproval({ ...late, approved: true }));
  await end(app.rpc.decideApproval({ ...denied, approved: false }));
  await end(app.rpc.submitToolResult({ ...human, outcome: { case: "text", value: "Blue" } }));
  await end((await begin("bad input", "refund", "[")).asked);
  await end((await begin("made up", "teleport")).asked);

  const admin = await adminOf(app, InspectService);
  const { periods } = await admin.getActivity({ boundaries: at(0, 30, 60) });
  expect(periods.map(({ tools }) => tools.map((each) => [each.name, each.calls, each.failedCalls]))).toEqual([
    [
      ["ask", 1, 0],
      ["refund", 2, 1],
    ],
    [
      ["", 1, 1],
      ["refund", 1, 1],
    ],
  ]);
  const find = async ({ startTime, endTime }, filter) =>
    titlesOf(await admin.findSessions({ startTime, endTime, ...filter })).sort();
  expect(await find(periods[0], { failedTool: true })).toEqual(["late"]);
  expect(await find(periods[0], { tool: "refund" })).toEqual(["late", "no"]);
  expect(await find(periods[0], { otherTool: true })).toEqual([]);
  expect(await find(periods[1], { failedTool: true })).toEqual(["bad input", "made up"]);
  expect(await find(periods[1], { otherTool: true, failedTool: true })).toEqual(["made up"]);
});

test("tokens lead to a subagent's session, and not to one that was only posted to", async () => {
  const helper = agentTool("helper", { description: "Helps." });
  const agents = {
    test: { model: scriptedModel([{ call: helper, input: { message: "Count" } }, "Done."]), tools: [helper] },
    helper: { model: scriptedModel(["One."]) },
  };
  const app = await startApp(undefined, { agents });
  await app.ask("asked", { agent: "test" });
  await app.sidecall.as({ userId: "bob" }).post({ agent: "test", sessionKey: "news", text: "Shipped" });
  const admin = await adminOf(app, InspectService);
  const users = async (filter) => (await admin.findSessions(filter)).sessions.map(({ userId }) => userId).sort();
  expect(await users({ agent: "test" })).toEqual(["ann", "bob"]);
  expect(await users({ agent: "test", usedModel: true })).toEqual(["ann"]);
  expect(await users({ agent: "helper", usedModel: true })).toEqual(["ann"]);
});

test("tokens lead to a session whose only request left nothing in the conversation", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "stopped at once", agent: "test" });
  await model.next();
  await app.rpc.stopRun({ sessionId });
  const admin = await adminOf(app, InspectService);
  await expect.poll(async () => titlesOf(await admin.findSessions({ usedModel: true }))).toEqual(["stopped at once"]);
});

test("format 1's hourly sums count once, in their last quarter, and bad boundaries are refused", async () => {
  const app = await startApp({ model: scriptedModel([]) });
  const admin = await adminOf(app, InspectService);
  const at = startAnHour();
  const row = (measure, count) => `(${Math.floor(Date.now() / hour)}, '', 'test', '${measure}', 'pay', ${count}, 9, 9)`;
  await execute(
    app.database,
    `INSERT INTO ${tableIn(app.database, "tallies")} VALUES ${row("failedCall", 3)}, ${row("callMs", 2)}`,
  );
  const { periods } = await admin.getActivity({ boundaries: at(-15, 0, 45, 60, 75) });
  expect(periods.map(({ tools }) => tools)).toMatchObject([[], [], [{ name: "pay", calls: 3, failedCalls: 3 }], []]);
  for (const boundaries of [
    at(0),
    at(0, 10),
    at(15, 0),
    at(0, 0),
    at(...Array.from({ length: 2_162 }, (_, n) => n * 15)),
  ]) {
    expect(await refusal(admin.getActivity({ boundaries }))).toMatch(/^InvalidArgument: boundaries must/);
  }
  expect(await refusal(admin.getActivity({ boundaries: at(0, 15), periodCount: 1 }))).toMatch(/not both$/);
});
