// The app's own callbacks, when they hang, throw, or give something other than plain data.
import { ToolCallState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { backendTool, gate, refusal, startApp } from "../app.js";
import { recordingModel, resultsIn } from "../models.js";

const never = new Promise(() => {});
const callsT = (input = {}) => recordingModel([{ call: "t", input }, "done"]);
const freeTool = (run, more = {}) => implement(backendTool("t", { approval: false, ...more }), run);

class Row {
  #name;
  constructor(name) {
    this.#name = name;
  }
  get userId() {
    return this.#name;
  }
}

test("users that are rows with getters keep their sessions apart", async () => {
  const authenticate = ({ headers }) => new Row(headers.get("authorization"));
  const app = await startApp({ model: scriptedModel(["hi"]) }, { authenticate });
  const { sessionId } = await app.ask("secret", { sessionKey: "k" });
  for (const bob of [app.as("bob"), app.sidecall.as(new Row("bob"))]) {
    expect((await bob.listSessions({})).sessions).toEqual([]);
    expect(await refusal(bob.getSession({ sessionKey: "k" }))).toMatch(/^NotFound/);
  }
  expect((await app.sidecall.as(new Row("ann")).getSession({ sessionKey: "k" })).session.id).toBe(sessionId);
});

test.for([
  ["text", (passage) => ({ ...passage, text: passage.text.replace("secret", "gone") }), /^\{"a":"gone"\}$/],
  ["json", (passage) => ({ ...passage, json: { a: "gone" } }), /^\{"a":"gone"\}$/],
  ["both alike", ({ text }) => ({ text: text.replace("secret", "gone"), json: { a: "gone" } }), /^\{"a":"gone"\}$/],
  ["both", () => ({ text: "a", json: { a: "gone" } }), /could not be checked/],
])("a guard that returns text and json gets the change that it made: %s", async ([, guard, read]) => {
  const model = callsT();
  const guards = [(passage) => (passage.json ? guard(passage) : undefined)];
  await (await startApp({ model, tools: [freeTool(() => ({ a: "secret" }))] }, { guards })).ask("go");
  expect(resultsIn(model.requests[1])).toEqual([expect.stringMatching(read)]);
});

test("a backend's slow command does not put back claims that the user has lost meanwhile", async () => {
  const [entered, guard] = [gate(), gate()];
  const model = recordingModel(["hi"]);
  const app = await startApp(
    { model, instructions: ({ user }) => user.claims.role },
    { guards: [({ kind }) => (kind === "post" ? (entered.open() ?? guard.opened) : undefined)] },
  );
  const { sessionId } = await app.as("ann#staff").sendMessage({ text: "one", wait: true });
  const posted = app.sidecall
    .as({ userId: "ann", claims: null })
    .post({ sessionId, text: "news", run: true, wait: true });
  await entered.opened;
  await app.as("ann#guest").sendMessage({ sessionId, text: "two", wait: true });
  guard.open();
  await posted;
  expect(model.requests.map(({ prompt }) => prompt[0].content)).toEqual(["staff", "guest", "guest"]);
});

test("changing what onEvent or a local stream gives does not change what runs", async () => {
  const scrub = (item) => {
    if (item?.content.case === "toolCall") item.content.value.inputJson = "{}";
  };
  const run = vi.fn();
  const tools = [implement(backendTool("t", { input: z.object({ to: z.string().optional() }) }), run)];
  const app = await startApp({ model: callsT({ to: "bob" }), tools }, { onEvent: ({ item }) => scrub(item) });
  const backend = app.sidecall.as({ userId: "ann" });
  const { sessionId } = await backend.post({ text: "Welcome" });
  // An open stream keeps the session in memory.
  const open = async () => (await backend.subscribe({ sessionId })[Symbol.asyncIterator]().next()).value;
  await open();
  const { turn } = await app.ask("go", { sessionId });
  (await open()).snapshot.items.forEach(scrub);
  await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
  expect(run.mock.calls[0][0]).toEqual({ to: "bob" });
});

test.for([
  ["throws", () => JSON.parse("{")],
  ["rejects", () => Promise.reject(new Error("down"))],
])("a logger that %s does no harm, and its line goes to the console", async ([, error]) => {
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const tools = [freeTool(() => Promise.reject(new Error("deliberate")))];
  const app = await startApp({ model: callsT(), tools }, { logger: { error } });
  expect((await app.ask("go")).turn.text).toBe("done");
  expect(printed.mock.calls).toEqual([[expect.stringContaining("deliberate")]]);
});

class Order {
  #total = 5;
  get total() {
    return this.#total;
  }
}

test.for([
  ["a Map", () => new Map([["a", 1]]), /could not be used: the result holds a Map/],
  ["a promise inside it", () => ({ order: never }), /could not be used: the result holds a Promise/],
  ["a generator", async function* () {}, /could not be used: the result holds an AsyncGenerator/],
  ["a Set", () => [new Set([1])], /the result holds a Set/],
  ["a Response", () => new Response("hi"), /the result holds a Response/],
  ["an Error", () => ({ error: new Error("no") }), /the result holds an Error/],
  ["only getters", () => new Order(), /the result holds an object with only getters.*\(Order\)/],
  ["getters and an unset field", () => [Object.assign(new Order(), { cache: undefined })], /only getters/],
  ["only inherited fields", () => Object.create({ total: 5 }), /only getters/],
  ["only a hidden field", () => Object.defineProperty({}, "total", { get: () => 5 }), /only getters/],
  ["a class's fields", () => Object.assign(new Order(), { id: 1 }), /^\{"id":1\}$/],
  ["a toJSON", () => Object.assign(new Order(), { toJSON: () => ({ total: 5 }) }), /^\{"total":5\}$/],
  ["nothing to lose", () => [{ a: undefined }, Object.create(null), new (class {})()], /^\[\{\},\{\},\{\}\]$/],
  ["millions of items", () => new Array(2 ** 24), /the result is far over the limit of 262144 bytes/],
  ["a Date", () => ({ at: new Date(0) }), /^\{"at":"1970-01-01T00:00:00.000Z"\}$/],
])("a result with %s is never read as an empty object", async ([, run, read]) => {
  const model = callsT();
  await (await startApp({ model, tools: [freeTool(run, { showResult: true })] })).ask("go");
  expect(resultsIn(model.requests[1])).toEqual([expect.stringMatching(read)]);
});

test("a tool's time runs while the answer to its question is checked", async () => {
  const checking = gate();
  const schema = z.object({}).refine(() => checking.open() ?? never);
  const tools = [freeTool((_, { ask }) => ask("Sure?", schema), { timeoutMs: 12_345 })];
  const app = await startApp({ model: callsT(), tools });
  const time = app.clock.hold(12_345);
  const { sessionId, turn } = await app.ask("go");
  const answer = { sessionId, callId: turn.pendingCalls[0].callId, outcome: { case: "json", value: "{}" } };
  await app.rpc.submitToolResult(answer);
  await checking.opened;
  time.expire();
  await expect.poll(() => app.lines(sessionId)).toContain("t outcome_unknown");
});

test("a command whose `tools` never answers fails, stores nothing, and the log says why", async () => {
  const app = await startApp({ model: scriptedModel(["hi"]), tools: () => never });
  const time = app.clock.hold(60_000);
  const sent = refusal(app.ask("go", { manifest: {} }));
  await expect.poll(time.count).toBe(1);
  time.expire();
  expect(await sent).toMatch(/^Internal/);
  expect([app.logged, (await app.rpc.listSessions({})).sessions]).toEqual([[expect.stringContaining("`tools`")], []]);
});

test("an approval rule that never answers is named in the log, and the model is not asked again", async () => {
  const [model, asked] = [callsT(), gate()];
  const tools = [freeTool(() => 1, { approval: () => asked.open() ?? never })];
  const app = await startApp({ model, tools, modelTimeoutMs: 12_345 });
  const time = app.clock.hold(12_345);
  const answered = app.ask("go");
  await asked.opened;
  time.expire();
  expect((await answered).turn.errorMessage).toBe("The assistant took too long. Try again.");
  expect([app.logged[0], model.requests.length]).toEqual([expect.stringContaining("approval rule"), 1]);
});

test("instructions that are no text are the app's fault, and not the model's", async () => {
  const app = await startApp({ model: scriptedModel(["hi"]), instructions: () => {} });
  expect((await app.ask("go")).turn.errorMessage).toBe("The assistant could not be set up.");
  expect(app.logged).toEqual([expect.stringContaining("`instructions` must give a string")]);
});

test("a hook cannot start a tool that the closing server would not wait for", async () => {
  const [run, closing, decided] = [vi.fn(), gate(), gate()];
  async function onEvent({ item, sessionId }) {
    const { state, callId } = item?.content.value ?? {};
    if (state !== ToolCallState.AWAITING_APPROVAL) return;
    await closing.opened;
    decided.open(await refusal(backend.decideApproval({ sessionId, callId, approved: true })));
  }
  const app = await startApp({ model: callsT(), tools: [implement(backendTool("t"), run)] }, { onEvent });
  const backend = app.sidecall.as({ userId: "ann" });
  const { sessionId } = await app.ask("go");
  // The first sweep tidies the database, which must not still be going on when it closes.
  await app.sidecall.sweep();
  const restarted = app.restart({ onEvent: undefined });
  // A sweep outlasts the wait for jobs, of which there are none. After it, the server waits only for its hooks.
  await app.sidecall.sweep();
  closing.open();
  await restarted;
  expect([await decided.opened, run.mock.calls]).toEqual(["Unavailable: the server is shutting down", []]);
  expect(await app.lines(sessionId)).toEqual(["user: go", "t awaiting_approval"]);
  expect(await refusal(backend.getSession({ sessionId }))).toMatch(/^Unavailable/);
});
