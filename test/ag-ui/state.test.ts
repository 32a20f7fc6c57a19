import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { memory, reply, stateAt } from "../session/state.js";
import { startAgUi, user } from "./front-end.js";

const edits = {
  draft: { call: "edit_reply", input: { set: { body: "Dear Bo," } } },
  remember: { call: "edit_memory", input: { append: { facts: ["Likes tea"] } } },
};

async function start() {
  const model = scriptedModel(({ text, step }) => (step === 0 && edits[text]) || "Done.");
  const app = await startAgUi({ model, state: [reply, memory] });
  const front = app.frontEnd();
  const type = (members) =>
    front.agent.setState({ ...front.agent.state, reply: { ...front.agent.state.reply, ...members } });
  return { app, front, type, stored: stateAt(app.rpc, reply, { sessionKey: "thread" }) };
}

test("a front end gets each state as a snapshot and then as deltas, and its own changes are stored", async () => {
  const { front, type, stored } = await start();
  await front.say("draft");
  expect(front.types().filter((type) => type.startsWith("STATE"))).toEqual(["STATE_SNAPSHOT", "STATE_DELTA"]);
  type({ subject: "Sorry" });
  await front.say("remember");
  const value = { subject: "Sorry", body: "Dear Bo," };
  expect(await stored.value()).toEqual(value);
  expect(front.agent.state).toMatchObject({ reply: value, memory: { facts: ["Likes tea"] } });
});

test("a front end's old copy undoes nothing, and a text that it does overrule can be restored", async () => {
  const { front, type, stored } = await start();
  await front.say("Hi");
  await stored.write([{ path: "", set: { subject: "Theirs", body: "Newer" } }]);
  type({ subject: "Mine" });
  await front.say("Hi");
  expect(front.agent.state.reply).toEqual({ subject: "Mine", body: "Newer" });
  expect((await stored.read()).replacedJson).toBe('{"subject":"Theirs"}');
});

test("a request that is sent again does not undo the model's edit", async () => {
  const { app, stored } = await start();
  const body = { messages: [user("draft")], state: { reply: { subject: "Mine", body: "Old" }, other: 1 } };
  for (let times = 0; times < 2; times++) await (await app.post(body)).text();
  expect(await stored.value()).toEqual({ subject: "Mine", body: "Dear Bo," });
});

test("a new front end's defaults wipe out neither a memory nor the thread that it reads", async () => {
  const { app, front } = await start();
  await front.say("remember");
  await front.say("draft");
  const initialState = { reply: reply.initial, memory: memory.initial };
  const [reader, next] = [app.frontEnd({ initialState }), app.frontEnd({ initialState, threadId: "next" })];
  await reader.run();
  await next.say("Hi");
  expect(reader.agent.state.reply.body).toBe("Dear Bo,");
  expect(next.agent.state).toMatchObject({ reply: reply.initial, memory: { facts: ["Likes tea"] } });
});

test.for([{ subject: 5, body: "" }, "text"])("the state %o is refused, with its message", async (value) => {
  const { app } = await start();
  const response = await app.post({ state: { reply: value } });
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("reply")]);
  expect((await app.rpc.listSessions({})).sessions).toEqual([]);
});
