// Titles and follow-ups, which the helper model writes after a run.
import { RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { backendTool, startApp } from "../app.js";
import { finish, manualModel, recordingModel, text } from "../models.js";

const model = scriptedModel(({ text }) => `Heard ${text}`);

async function start(agent = {}) {
  const helperModel = manualModel();
  const events = [];
  const app = await startApp({ model, helperModel, ...agent }, { onEvent: (event) => events.push(event) });
  const answer = async (words) => (await helperModel.next()).end(text(words), finish());
  const usage = () =>
    events.filter(({ purpose }) => purpose).map((each) => [each.purpose, each.modelId, each.estimated]);
  return { app, helperModel, events, answer, usage };
}

test("the answer is complete first, and its follow-ups and title come after, as plain text", async () => {
  const { app, events, answer, usage } = await start();
  const overlay = app.overlay();
  overlay.connect();
  await overlay.send("I need boots for the winter");
  expect(await overlay.whenIdle()).toMatchObject({ followUps: [], title: "I need boots for the winter" });
  await answer(
    `Here you are:\n\n1. "Are they **warm**?"\n- In size 42?\n- In size 42?\n${"x".repeat(121)}\n* Thanks\n* More`,
  );
  await answer("# “Winter boots”\nI hope that helps.");
  await expect
    .poll(() => overlay.getStore().getState())
    .toMatchObject({ followUps: ["Are they warm?", "In size 42?", "Thanks"], title: "Winter boots" });
  expect((await overlay.listThreads()).threads[0].title).toBe("Winter boots");
  expect(usage().map(([purpose, modelId]) => `${purpose} by ${modelId}`)).toEqual([
    "follow-ups by manual",
    "title by manual",
  ]);
  expect(events.filter(({ run }) => run?.state === RunState.COMPLETED)).toHaveLength(1);

  await overlay.send("Thanks");
  expect(await overlay.whenIdle()).toMatchObject({ followUps: [], title: "Winter boots" });
});

test("the next message does not wait for the helper, whose late answer is dropped and still counted", async () => {
  const { app, helperModel, answer, usage } = await start();
  const { sessionId } = await app.ask("one");
  const late = await helperModel.next();
  await app.ask("two", { sessionId });
  expect(late.abortSignal.aborted).toBe(true);
  late.end(text("About one"), finish());
  await answer("About two");
  await expect.poll(async () => (await app.session(sessionId)).run.followUps).toEqual(["About two"]);
  expect(usage()[0]).toEqual(["follow-ups", "manual", true]);
});

test("a title is written once, never replaces the user's, and goes with an edit of what it was made from", async () => {
  const { app, helperModel, answer } = await start({ followUps: false });
  const titleOf = async ({ sessionId }) => (await app.session(sessionId)).title;
  const renamed = await app.ask("one");
  const request = await helperModel.next();
  await app.rpc.renameSession({ sessionId: renamed.sessionId, title: "Mine" });
  request.end(text("Theirs"), finish());

  const edited = await app.ask("my password is swordfish");
  await answer("Swordfish");
  await expect.poll(() => titleOf(edited)).toBe("Swordfish");
  await app.ask("more", { sessionId: edited.sessionId });
  await app.ask("hello", { sessionId: edited.sessionId, replacesItemId: 1 });
  expect(await titleOf(edited)).toBe("hello");
  await answer("Greetings");
  await expect.poll(() => titleOf(edited)).toBe("Greetings");
  expect([await titleOf(renamed), helperModel.requests.length]).toEqual(["Mine", 3]);
});

test("a helper that fails, or whose server stops, costs only what it was to write", async () => {
  const { app, helperModel, answer } = await start({ followUps: false });
  const { sessionId } = await app.ask("one");
  await helperModel.next();
  await app.restart();
  await app.ask("two", { sessionId });
  (await helperModel.next()).end({ type: "error", error: new Error("down") });
  await expect.poll(() => app.logged.join()).toContain("The helper model failed");
  await app.ask("three", { sessionId });
  await answer("Counting");
  await expect.poll(async () => (await app.session(sessionId)).title).toBe("Counting");
  expect((await app.lines(sessionId)).filter((line) => line.startsWith("assistant"))).toHaveLength(3);
});

test("the helper reads messages, and nothing of calls", async () => {
  const read = implement(backendTool("read", { effect: "read-only" }), () => "4111 1111");
  const helperModel = recordingModel(() => "Cards");
  const { app } = await start({ model: scriptedModel([{ call: read }, "Done"]), tools: [read], helperModel });
  await app.ask("look");
  await expect.poll(() => helperModel.requests.length).toBe(2);
  for (const { prompt } of helperModel.requests)
    expect(prompt[1].content[0].text).toBe('{"user":"look"}\n{"assistant":"Done"}');
});
