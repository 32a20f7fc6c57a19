// Every request to the model that used tokens is reported once, however it ended.
import { expect, test } from "vitest";
import { startApp } from "../app.js";
import { finish, manualModel, text } from "../models.js";

const counted = { ...finish(), usage: { inputTokens: { total: 7 }, outputTokens: { total: 5 } } };
const estimate = (outputTokens) => ({
  modelId: "manual",
  inputTokens: expect.any(Number),
  outputTokens,
  estimated: true,
});
const exact = { inputTokens: 7, outputTokens: 5, estimated: false };

async function startStep(model = manualModel()) {
  const reports = [];
  const onEvent = (event) => event.type === "usage" && reports.push(event);
  const app = await startApp({ model }, { onEvent });
  const { sessionId } = await app.rpc.sendMessage({ text: "x".repeat(300) });
  const request = await model.next();
  const writeSome = async () => {
    request.write(text("123456789"));
    await expect.poll(() => app.lines(sessionId)).toHaveLength(2);
    await expect.poll(async () => (await app.lines(sessionId))[1]).toMatch("123456789");
  };
  return { app, model, sessionId, request, reports, writeSome };
}

test.for([
  ["stopped", (app, sessionId) => app.rpc.stopRun({ sessionId })],
  ["regenerated", (app, sessionId) => app.rpc.regenerate({ sessionId })],
  ["deleted", (app, sessionId) => app.rpc.deleteSession({ sessionId })],
  ["handed over", (app) => app.restart()],
])("a step that is %s reports an estimate of what it had used", async ([, end]) => {
  const { app, sessionId, reports, writeSome } = await startStep();
  await writeSome();
  await end(app, sessionId);
  await expect.poll(() => reports).toMatchObject([estimate(3)]);
  expect(reports[0].inputTokens).toBeGreaterThanOrEqual(100);
});

test("a step that is stopped before its first token reports its input, and the log keeps that", async () => {
  const { app, sessionId, reports } = await startStep();
  await app.rpc.stopRun({ sessionId });
  await expect.poll(() => reports).toMatchObject([estimate(0)]);
  await app.skip(120_000);
  const lines = (await app.sidecall.exportSession(sessionId)).trim().split("\n");
  expect(lines.flatMap((line) => JSON.parse(line).record?.unfinishedStep?.usage ?? [])).toEqual([
    { inputTokens: reports[0].inputTokens, estimated: true },
  ]);
});

test("an attempt that breaks off is reported beside the one that takes its place", async () => {
  const { model, request, reports, writeSome } = await startStep();
  await writeSome();
  request.end();
  (await model.next()).end(text("whole"), counted);
  await expect.poll(() => reports).toMatchObject([estimate(3), exact]);
});

test("a request that the provider refuses reports nothing", async () => {
  const { model, request, reports } = await startStep();
  request.end({ type: "error", error: { statusCode: 429, responseHeaders: { "retry-after": "0" } } });
  (await model.next()).end(text("whole"), counted);
  await expect.poll(() => reports).toMatchObject([exact]);
});

test("counts that the provider does not give are estimated", async () => {
  const { app, sessionId, request, reports } = await startStep();
  request.end(text("123456"), finish());
  await expect.poll(() => reports).toMatchObject([estimate(2)]);
  expect((await app.session(sessionId)).run.usage).toMatchObject([{ outputTokens: 2, estimated: true }]);
});
