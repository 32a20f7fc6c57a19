import { HandoffService } from "sidecall/protocol";
import { handoffTool, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { backendTool, gate } from "../session/app.js";
import { adminOf } from "../storage/admin.js";
import { startAgUi } from "./front-end.js";

async function start(spec, run) {
  const tools = [implement(backendTool("job", { approval: false, showResult: true, ...spec }), run)];
  const model = scriptedModel(({ text, step }) => (text === "go" && step === 0 ? { call: "job" } : "ok"));
  const app = await startAgUi({ model, tools });
  const ids = async () => {
    const { id: sessionId, items } = await app.thread();
    return { sessionId, callId: items[1].content.value.callId };
  };
  return { app, front: app.frontEnd(), ids, backend: app.sidecall.as({ userId: "ann" }) };
}

const outcome = { case: "text", value: "rows.csv" } as const;
const success = { type: "RUN_FINISHED", outcome: { type: "success" } };

test("a run waits for a deferred call, shows its progress, and does not ask the front end to run it", async () => {
  const { app, front, ids, backend } = await start({}, (_, { defer }) => defer());
  const running = front.say("go");
  await front.untilLines(["user: go", "call: job {}"]);
  await expect.poll(async () => (await app.thread()).items[1].content.value.deferred).toBe(true);
  await backend.reportProgress({ ...(await ids()), share: 0.5, text: "Half" });
  await expect.poll(front.lines).toContain('sidecall.progress: {"text":"Half","share":0.5}');
  await backend.settleCall({ ...(await ids()), outcome });
  expect((await running).outcome).toEqual({ type: "success" });
  expect(front.lines()).toEqual(expect.arrayContaining(["tool: rows.csv", "assistant: ok"]));
});

test("a run ends beside a background call, and a later run brings its result", async () => {
  const { front, ids, backend } = await start({ background: true }, (_, { defer }) => defer());
  expect((await front.say("go")).outcome).toEqual({ type: "success" });
  await front.say("hello");
  await backend.settleCall({ ...(await ids()), outcome, wait: true });
  await front.say("and?");
  expect(front.lines().slice(0, 3)).toEqual(["user: go", "call: job {}", "tool: rows.csv"]);
});

test("a background call's question reaches the front end after its run has ended", async () => {
  const { open, opened } = gate();
  const { app, front } = await start({ background: true }, async (_, { ask }) => {
    await opened;
    return ask("Which format?", z.object({ format: z.string() }));
  });
  await front.say("go");
  open();
  await expect.poll(async () => (await app.thread()).items.at(-1).content.value.form).toBeDefined();
  expect((await front.run()).outcome.interrupts).toMatchObject([{ message: "Which format?" }]);
  await front.resume({ format: "csv" });
  await expect.poll(app.log).toContain("notice: job finished.");
});

test("a run that is handed to a person waits for their reply, which has their name", async () => {
  const model = scriptedModel(({ text }) => (text === "human" ? { call: "handoff", input: { reason: "Heel" } } : "ok"));
  const app = await startAgUi({ model, tools: [handoffTool()] });
  const [front, desk] = [app.frontEnd(), await adminOf(app, HandoffService)];
  const first = front.say("human");
  await expect.poll(front.lines).toContain('sidecall.notice: {"text":"Waiting for a person to join."}');
  expect(await app.frontEnd().run()).toMatchObject(success);
  const { id: sessionId } = await app.thread();
  const held = { sessionId, holdId: (await desk.takeOver({ sessionId, operatorName: "Ayşe" })).holdId };
  await desk.reply({ ...held, text: "Hello." });
  expect(await first).toMatchObject(success);
  expect(front.agent.messages.at(-1)).toMatchObject({ role: "assistant", name: "Ayşe", content: "Hello." });

  await desk.reply({ ...held, text: "Still there?" });
  const second = front.say("Yes");
  await expect.poll(front.lines).toContain("assistant: Still there?");
  await desk.reply({ ...held, text: "Good." });
  expect(await second).toMatchObject(success);
  expect(front.lines().at(-1)).toBe("assistant: Good.");
});
