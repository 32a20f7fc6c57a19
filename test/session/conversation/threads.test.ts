import { Rating, RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test, vi } from "vitest";
import { rowsIn } from "../../database.js";
import { backendTool, refusal, skipTime, startApp } from "../app.js";
import { finish, manualModel, recordingModel, text } from "../models.js";

const echo = () => recordingModel(({ text }) => `you said ${text}`);

test("sessions are listed by their last activity, in pages, under automatic or given titles", async () => {
  const model = scriptedModel(["ok"]);
  const app = await startApp({ model }, { agents: { test: { model }, other: { model } } });
  const ids = [];
  for (const text of [" first\n\0 one ", `${"boots ".repeat(9)}abcdefghijklm`, "😀".repeat(70), "deleted"]) {
    ids.push((await app.ask(text, { agent: "test" })).sessionId);
    skipTime(5);
  }
  await app.ask("elsewhere", { agent: "other" });
  await app.ask("again", { sessionId: ids[0] });
  await app.rpc.deleteSession({ sessionId: ids[3] });
  const first = await app.rpc.listSessions({ agent: "test", pageSize: 2 });
  const second = await app.rpc.listSessions({ agent: "test", pageSize: 2, pageToken: first.nextPageToken });
  expect([...first.sessions, ...second.sessions].map(({ title }) => title)).toEqual([
    "first one",
    `${"😀".repeat(60)}…`,
    `${"boots ".repeat(9).trim()}…`,
  ]);
  expect([first.sessions[0].state, second.nextPageToken]).toEqual([RunState.COMPLETED, ""]);

  await app.rpc.renameSession({ sessionId: ids[0], title: "<b>Mine</b>" });
  await app.ask("and again", { sessionId: ids[0] });
  await app.restart();
  expect((await app.session(ids[0])).title).toBe("<b>Mine</b>");
  expect((await app.rpc.listSessions({})).sessions.map(({ title }) => title)).toHaveLength(4);
  expect((await app.rpc.listSessions({})).sessions[0].title).toBe("<b>Mine</b>");
  expect(await refusal(app.rpc.renameSession({ sessionId: ids[0], title: " " }))).toMatch(/title is required/);
  expect(await refusal(app.rpc.listSessions({ pageToken: "x" }))).toMatch(/page_token/);
});

test("an edit takes its turn and later ones out of the timeline and the prompt, but not the log", async () => {
  const model = echo();
  const app = await startApp({ model });
  const { sessionId } = await app.ask("one");
  for (const text of ["two", "three"]) await app.ask(text, { sessionId });
  await app.sidecall.as({ userId: "ann" }).post({ sessionId, notice: "Shipped" });
  const edit = { sessionId, replacesItemId: 3, requestId: "edit" };
  await app.ask("2", edit);
  await app.ask("2", edit);
  await app.skip(120_000);
  expect(await app.lines(sessionId)).toEqual([
    "user: one",
    "assistant: you said one",
    "notice: Shipped",
    "user: 2",
    "assistant: you said 2",
  ]);
  expect(JSON.stringify(model.requests.at(-1).prompt)).not.toMatch(/two|three/);
  expect((await rowsIn(app.database, "entries")).map(({ bytes }) => bytes).join()).toContain("you said three");
  expect((await app.session(sessionId)).title).toBe("one");
  for (const replacesItemId of [2, 3, 7, 99]) {
    expect(await refusal(app.ask("x", { sessionId, replacesItemId }))).toMatch(/names no message of the user's/);
  }
  await app.ask("1", { sessionId, replacesItemId: 1 });
  expect((await app.session(sessionId)).title).toBe("1");
});

test("regenerating repeats reads but never an effect", async () => {
  const [pay, look] = [vi.fn(() => "paid"), vi.fn(() => "seen")];
  const tools = [
    implement(backendTool("pay", { approval: false }), pay),
    implement(backendTool("look", { effect: "read-only" }), look),
  ];
  let answers = 0;
  const model = scriptedModel(({ step }) => [{ call: "pay" }, { call: "look" }][step] ?? `answer ${++answers}`);
  const app = await startApp({ model, tools });
  const { sessionId } = await app.ask("go");
  expect((await app.rpc.regenerate({ sessionId, turnId: 1, wait: true })).turn.text).toBe("answer 2");
  expect(await app.lines(sessionId)).toEqual(["user: go", "pay succeeded", "look succeeded", "assistant: answer 2"]);
  expect([pay.mock.calls.length, look.mock.calls.length]).toEqual([1, 2]);
  expect(await refusal(app.rpc.regenerate({ sessionId, turnId: 2 }))).toMatch(/names no turn/);
});

test("a failed run can be retried, and an answer regenerated while it streams", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  (await model.next()).end({ type: "error", error: { statusCode: 401 } });
  await expect.poll(async () => (await app.session(sessionId)).run.state).toBe(RunState.FAILED);
  await app.rpc.regenerate({ sessionId });
  const cut = await model.next();
  cut.write(text("half"));
  await app.untilLines(sessionId, ["user: go", "assistant: half (streaming)"]);
  await app.rpc.sendMessage({ sessionId, text: "queued" });
  await app.rpc.regenerate({ sessionId });
  (await model.next()).end(text("whole"), finish());
  await app.untilLines(sessionId, ["user: go", "user: queued (withdrawn)", "assistant: whole"]);
  expect(cut.abortSignal.aborted).toBe(true);
});

test("a queued message can be removed until its turn comes", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  for (const text of ["oops", "meant"]) await app.rpc.sendMessage({ sessionId, text });
  await app.rpc.removeQueued({ sessionId, itemId: 2 });
  (await model.next()).end(text("ok"), finish());
  await app.untilLines(sessionId, ["user: go", "assistant: ok", "user: meant"]);
  expect(await refusal(app.rpc.removeQueued({ sessionId, itemId: 3 }))).toMatch(/^FailedPrecondition/);
});

test("feedback is kept with its item, reaches every kind of follower, and is not read by the model", async () => {
  const model = echo();
  const app = await startApp({ model });
  const { sessionId, cursor } = await app.ask("hi");
  const feedback = { rating: Rating.DOWN, comment: "Rude" };
  await app.rpc.setFeedback({ sessionId, itemId: 2, feedback });
  const eventsOf = async (wholeItems) => (await app.rpc.poll({ sessionId, cursor, wholeItems })).update.events;
  expect(await eventsOf(false)).toMatchObject([{ itemId: 2, kind: { value: feedback } }]);
  expect(await eventsOf(true)).toMatchObject([{ kind: { value: { feedback } } }]);
  await app.ask("more", { sessionId });
  expect(JSON.stringify(model.requests[1].prompt)).toMatch(/^(?!.*Rude).*you said hi/);
  expect((await app.session(sessionId)).items[1].feedback).toMatchObject(feedback);
  await app.rpc.setFeedback({ sessionId, itemId: 2 });
  expect((await app.session(sessionId)).items[1].feedback).toBeUndefined();
  expect(await refusal(app.rpc.setFeedback({ sessionId, itemId: 1, feedback }))).toMatch(/names nothing/);
});

test("sources come from the provider and from tools, once each, and only with web URLs or relative ones", async () => {
  const find = implement(backendTool("find", { effect: "read-only" }), (_, { addSource }) => {
    addSource({ url: "javascript:alert(1)", title: "Care\nguide" });
    addSource({ url: "file:///etc/passwd" });
    addSource({ url: "/help?topic=care", title: "Help" });
    for (const url of [
      "//a.example",
      " //a.example",
      "/\\a.example",
      "/\t/a.example",
      "/..//a.example",
      "mailto:a@b",
    ]) {
      addSource({ url });
    }
  });
  const source = { source: { url: "https://a.example/x", title: "A" } };
  const app = await startApp({ model: scriptedModel([{ call: "find" }, ["Found.", source, source]]), tools: [find] });
  expect((await app.lines((await app.ask("go")).sessionId)).slice(1)).toEqual([
    "find succeeded",
    "source: Care guide <>",
    "source: Help </help?topic=care>",
    "assistant: Found.",
    "source: A <https://a.example/x>",
  ]);
});

test("the model reads the page's latest context, after all that is cached, and is told of what does not fit", async () => {
  const model = recordingModel(({ context }) => `at ${context.page}`);
  const app = await startApp({ model });
  const at = (page) => ({ manifest: { context: [{ name: "page", valueJson: JSON.stringify(page) }] } });
  const { sessionId } = await app.ask("one", at("home"));
  expect((await app.ask("two", { sessionId, ...at("cart") })).turn.text).toBe("at cart");
  expect(model.requests[1].prompt[0]).toEqual(model.requests[0].prompt[0]);
  expect((await app.ask("x", at("x".repeat(300_000)))).turn.text).toBe("at (Left out: the context is too long.)");
});
