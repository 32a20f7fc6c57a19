import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { holdTimers } from "../clock.js";
import { refusal } from "../session/app.js";
import { form, patienceMs } from "./desk.mjs";
import { startAgent, startDesk, unasked } from "./setup.js";

vi.setConfig({ testTimeout: 60_000 });

async function start(kind, more = {}) {
  const desk = await startDesk(kind);
  const agent = await startAgent({ ...desk.options, tools: unasked("book", "later", "impatient"), ...more });
  const questionsIn = async (sessionId, as = "ann") => {
    const { session } = await agent.app.as(as).getSession({ sessionId });
    return session.items.map(({ content }) => content.value).filter((call) => call.form);
  };
  const answers = () => agent.read().map((text) => JSON.parse(JSON.parse(text)));
  return { ...agent, desk, questionsIn, answers };
}

const json = (value) => ({ case: "json", value: JSON.stringify(value) });

describe.for(["http", "stdio"])("over %s", (kind) => {
  test("a request for input becomes a form, which a later reader sees and curl can answer", async () => {
    const { app, call, questionsIn, answers } = await start(kind);
    const { sessionId, turn } = await call("book", { room: "Oak" });
    const [{ callId, form: shown }] = await questionsIn(sessionId);
    expect(turn.pendingCalls).toMatchObject([{ callId, form: shown }]);
    expect(shown.message).toBe("Who is Oak for?");
    expect(JSON.parse(shown.schemaJson)).toEqual({ ...form, additionalProperties: false });

    const curl = async (answer) => {
      const body = JSON.stringify({ sessionId, callId, json: JSON.stringify(answer), wait: true });
      const headers = ["-H", "authorization: ann", "-H", "content-type: application/json"];
      const url = `${app.url}/sidecall.v1.SessionService/SubmitToolResult`;
      return JSON.parse(
        (await promisify(execFile)("curl", ["-s", "--noproxy", "*", url, ...headers, "-d", body])).stdout,
      );
    };
    expect(await curl({ email: "nobody" })).toMatchObject({ code: "invalid_argument" });
    expect(await curl({ email: "a@example.com", more: {} })).toMatchObject({ code: "invalid_argument" });
    expect(await curl({ email: "a@example.com" })).toMatchObject({ turn: { state: "RUN_STATE_COMPLETED" } });
    expect(answers()).toEqual([{ room: "Oak", action: "accept", content: { email: "a@example.com", seats: 2 } }]);
  });

  test("each question goes to the call that caused it, among users and among one step's calls", async () => {
    const { app, call, questionsIn, answers } = await start(kind);
    const text = JSON.stringify(["Oak", "Elm"].map((room) => ({ call: "desk.book", input: { room } })));
    const [ann, bob] = await Promise.all([app.ask(text), call("book", { room: "Ash" }, { as: "bob" })]);
    const [bobs] = await questionsIn(bob.sessionId, "bob");
    const anns = await questionsIn(ann.sessionId);
    expect(bobs.form.message).toBe("Who is Ash for?");
    expect(anns.map(({ form }) => form.message).sort()).toEqual(["Who is Elm for?", "Who is Oak for?"]);

    const stolen = { sessionId: bob.sessionId, callId: bobs.callId, outcome: json({ email: "a@example.com" }) };
    expect(await refusal(app.rpc.submitToolResult(stolen))).toMatch(/^NotFound/);
    for (const { callId, form } of anns) {
      const outcome = { case: form.message.includes("Oak") ? "denied" : "cancelled", value: true };
      await app.rpc.submitToolResult({ sessionId: ann.sessionId, callId, outcome, wait: true });
    }
    expect(answers()).toEqual([
      { room: "Oak", action: "decline" },
      { room: "Elm", action: "cancel" },
    ]);
  });
});

test("a question that comes after its call has ended reaches nobody, though another user's call is running", async () => {
  const { call, desk, questionsIn } = await start("http");
  const ann = await call("later");
  const bob = await call("book", { room: "Ash" }, { as: "bob" });
  await desk.host.servers.find((server) => server.askLate).askLate();
  expect(desk.done()).toEqual(["book Ash", "late cancel"]);
  expect(await questionsIn(ann.sessionId)).toEqual([]);
  expect(await questionsIn(bob.sessionId, "bob")).toHaveLength(1);
});

test("a form closes when the server stops waiting for it", async () => {
  const { app, call, read } = await start("http");
  const patience = holdTimers(patienceMs);
  const { sessionId } = await call("impatient");
  patience.expire();
  await expect
    .poll(async () => (await app.lines(sessionId)).slice(1))
    .toEqual(["desk.impatient failed", "desk.impatient cancelled", "assistant: Done."]);
  expect(read()[0]).toContain("timed out");
});

test.for([
  ["the MCP server dies", ({ desk }) => desk.host.crash()],
  ["Sidecall restarts", ({ app }) => app.restart()],
])("if %s, the form closes, the outcome is unknown and the call is not repeated", async ([, interrupt]) => {
  const started = await start("http");
  const { app, call, desk } = started;
  const { sessionId } = await call("book", { room: "Oak" });
  await interrupt(started);
  await expect
    .poll(async () => (await app.lines(sessionId)).slice(1))
    .toEqual(["desk.book outcome_unknown", "desk.book cancelled", "assistant: Done."]);
  expect(desk.done()).toEqual(["book Oak"]);
  // Only the session that listens for changes to the tools may stay.
  await expect.poll(() => desk.host.sessions.size).toBeLessThan(2);
});

test("one user's open forms cannot take every connection, and a waiting call gets the next that is free", async () => {
  const { app, call, desk, questionsIn } = await start("http", { maxConnections: 2 });
  const first = await call("book", { room: "Oak" });
  const second = await call("book", { room: "Elm" }, { wait: false });
  await expect.poll(() => app.lines(second.sessionId)).toContain("desk.book executing");
  await call("book", { room: "Ash" }, { as: "bob" });
  expect(desk.done()).toEqual(["book Oak", "book Ash"]);

  const [{ callId }] = await questionsIn(first.sessionId);
  await app.rpc.submitToolResult({ sessionId: first.sessionId, callId, outcome: json({ email: "a@example.com" }) });
  await expect.poll(() => questionsIn(second.sessionId)).toHaveLength(1);
  await expect.poll(() => desk.host.sessions.size).toBe(2);
});

test("forms that many users leave open cannot take every connection: the oldest gives way", async () => {
  const { app, call, resultOf, answers, questionsIn } = await start("http", {
    tools: unasked("book", "count"),
    maxConnections: 4,
  });
  const sessions = {};
  for (const as of ["ann", "bob", "cy", "di"]) sessions[as] = (await call("book", { room: as }, { as })).sessionId;
  await expect
    .poll(async () => (await app.lines(sessions.ann)).slice(1))
    .toEqual(["desk.book outcome_unknown", "desk.book cancelled", "assistant: Done."]);
  expect((await app.session(sessions.ann)).items[1].content.value.reason).toMatch(/^The form was left open/);
  expect(await resultOf("count", {}, { as: "eve" })).toBe('"call 1"');

  const [{ callId }] = await questionsIn(sessions.bob, "bob");
  const outcome = json({ email: "b@example.com" });
  await app.as("bob").submitToolResult({ sessionId: sessions.bob, callId, outcome, wait: true });
  expect(answers().filter(({ action }) => action === "accept")).toMatchObject([{ room: "bob" }]);
});
