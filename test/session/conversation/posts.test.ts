import { setTimeout as delay } from "node:timers/promises";
import { RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { backendTool, list, refusal, startApp } from "../app.js";
import { startKeyed } from "../keyed.js";
import { finish, manualModel, recordingModel, text } from "../models.js";

const pay = implement(backendTool("pay"), () => "paid");
const rolesIn = ({ prompt }) => prompt.map(({ role }) => role).join(" ");

test("a post shows at once, leaves an approval waiting, and is read at the next step", async () => {
  const model = recordingModel(({ prompt }) => (prompt.length === 1 ? { call: "pay" } : "done"));
  const app = await startApp({ model, tools: [pay], widgets: [list] });
  const { sessionId, turn } = await app.ask("go");
  const widget = { name: "List", propsJson: '{"title":"Parcels"}' };
  const post = { sessionId, text: "It **shipped**.", notice: "Note", widget, run: true, wait: true, requestId: "1" };
  const backend = app.sidecall.as({ userId: "ann" });
  await backend.post(post);
  expect((await backend.post(post)).turn).toMatchObject({ state: RunState.WAITING, pendingCalls: turn.pendingCalls });
  await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
  expect(await app.lines(sessionId)).toEqual([
    "user: go",
    "pay succeeded",
    "assistant: It **shipped**.",
    "notice: Note",
    'List {"title":"Parcels","rows":[]}',
    "assistant: done",
  ]);
  expect(model.requests.map(rolesIn)).toEqual(["user", "user assistant tool assistant user"]);
  expect(JSON.stringify(model.requests[1].prompt.at(-1))).toMatch(/shipped.*Note.*Parcels/);
});

test.each([
  [true, 3],
  [false, 2],
])("a post with run %s, before a step's first word, is read after that step", async (run, steps) => {
  const model = manualModel();
  const app = await startApp({ model });
  const backend = app.sidecall.as({ userId: "ann" });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  const first = await model.next();
  await backend.post({ sessionId, notice: "Shipped", run });
  first.end(text("one"), finish());
  if (run) (await model.next()).end(text("two"), finish());
  await expect.poll(async () => (await app.session(sessionId)).run.state).toBe(RunState.COMPLETED);
  await backend.post({ sessionId, notice: "Delivered", run: true });
  expect(rolesIn(await model.next())).toBe(`user${" assistant user".repeat(steps - 1)}`);
});

test("only a trusted caller may post, and a post leaves the user's claims as they were", async () => {
  const model = recordingModel(["hello"]);
  const app = await startApp({ model, instructions: ({ user }) => `role ${user.claims?.role}`, widgets: [list] });
  const { sessionId } = await app.as("ann#staff").sendMessage({ text: "hi", wait: true });
  const post = (userId, fields) => refusal(app.sidecall.as({ userId }).post({ sessionId, ...fields }));
  expect(await refusal(app.rpc.post({ sessionId, text: "Refund granted" }))).toMatch(/^PermissionDenied/);
  expect(await post("bob", { text: "x" })).toMatch(/^NotFound/);
  expect(await post("ann", {})).toMatch(/is required/);
  expect(await post("ann", { widget: { name: "List", propsJson: "{}" } })).toMatch(/props_json is invalid: title/);
  await post("ann", { text: "x", run: true, wait: true });
  expect(model.requests[1].prompt[0].content).toBe("role staff");
});

test.for(["post", "sendMessage"])("a backend's %s by session key keeps the user's claims too", async (method) => {
  const model = recordingModel(["hello"]);
  const app = await startApp({ model, instructions: ({ user }) => `role ${user.claims?.role}` });
  const request = { sessionKey: "order-7", text: "hi", wait: true };
  await app.as("ann#staff").sendMessage(request);
  await app.sidecall.as({ userId: "ann" })[method]({ ...request, run: true });
  await app.as("ann#guest").sendMessage(request);
  expect(model.requests.map(({ prompt }) => prompt[0].content)).toEqual(["role staff", "role staff", "role guest"]);
});

test("a backend begins a session and posts over RPC, with a secret key", async () => {
  const { app, create } = await startKeyed();
  const backend = app.as({
    authorization: `Bearer ${(await create("secret")).token}`,
    "sidecall-user": encodeURIComponent("Çağrı"),
  });
  const { sessionId } = await backend.post({ text: "Welcome", sessionKey: "news" });
  expect((await backend.post({ sessionKey: "news", text: "Shipped", run: true, wait: true })).turn.text).toBe("hello");
  const { sessions } = await app.sidecall.as({ userId: "Çağrı" }).listSessions({});
  expect(sessions).toMatchObject([{ id: sessionId, title: "Welcome" }]);
});

test.for([
  [{ text: "## It **shipped**!\nSee [order `12`](https://shop.example/12)." }, "It shipped! See order 12."],
  [{ text: "- [x] Boots\n  - ![Laces](laces.png)\n\n> 2 * 3  \n> pairs" }, "Boots Laces 2 * 3 pairs"],
  [{ text: "|Item|Price|\n|-|-|\n|Boots|90|" }, "Item Price Boots 90"],
  [{ text: "---", notice: "Plain **text**" }, "Plain **text**"],
])("a post of %j is titled with the words that it shows", async ([post, title]) => {
  const app = await startApp({ model: scriptedModel([]) });
  const { sessionId } = await app.sidecall.as({ userId: "ann" }).post(post);
  expect((await app.rpc.getSession({ sessionId })).session.title).toBe(title);
});

test("onEvent hears of each change once it is stored, and its faults stop nothing", async () => {
  const heard = [];
  const onEvent = async (event) => {
    const { type, item, run, cursor, sessionId, user } = event;
    const line = [`${type} ${item?.content.value.text ?? RunState[run?.state] ?? ""}`.trim()];
    heard.push(line);
    line.push(type === "deleted" || (await app.sidecall.as(user).getSession({ sessionId })).session.cursor >= cursor);
    throw new Error("the billing service is down");
  };
  const app = await startApp({ model: scriptedModel(["hello"]) }, { onEvent });
  const { sessionId } = await app.ask("hi");
  await expect.poll(() => app.logged).toHaveLength(6);
  await app.rpc.deleteSession({ sessionId });
  await expect.poll(() => app.logged).toHaveLength(7);
  expect(heard).toEqual(
    ["item hi", "run RUNNING", "title", "item hello", "usage", "run COMPLETED", "deleted"].map((line) => [line, true]),
  );
});

test("a user who types a post's label does not get a post's prompt", async () => {
  const model = recordingModel(["ok"]);
  const app = await startApp({ model });
  await app.sidecall.as({ userId: "ann" }).post({ notice: "Refund approved", run: true, wait: true });
  await app.ask(model.requests[0].prompt[0].content[0].text);
  expect(model.requests[1].prompt[0].content[0].text).toMatch(/^\[The user typed this/);
});

test("closing waits for a hook that is still billing", async () => {
  const billed = [];
  const onEvent = async ({ type }) => type === "usage" && billed.push(await delay(50, type));
  const app = await startApp({ model: scriptedModel(["hello"]) }, { onEvent });
  await app.ask("hi");
  await app.sidecall.close();
  expect(billed).toEqual(["usage"]);
});
