// Stop and a message may arrive in either order, however late.
import { ErrorDetailSchema, ErrorReason, RunState } from "sidecall/protocol";
import { expect, test } from "vitest";
import { refusal, startApp } from "../app.js";
import { finish, manualModel, text } from "../models.js";

const reasonOf = (call) => call.catch((error) => ErrorReason[error.findDetails(ErrorDetailSchema)[0].reason]);

async function startRunning() {
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "one", requestId: "one" });
  const runOf = async () => (await app.session(sessionId)).run;
  return { app, model, sessionId, runOf, request: await model.next() };
}

test("a message that arrives after the Stop that withdrew it does nothing, and goes under a new id", async () => {
  const { app, sessionId, runOf } = await startRunning();
  await app.rpc.stopRun({ sessionId, turnId: 1, withdrawnRequestIds: ["late"] });
  expect(await reasonOf(app.rpc.sendMessage({ sessionId, text: "two", requestId: "late" }))).toBe("WITHDRAWN");
  expect([(await runOf()).state, await app.lines(sessionId)]).toEqual([RunState.STOPPED, ["user: one"]]);
  await app.rpc.sendMessage({ sessionId, text: "two", requestId: "again" });
  expect(await app.lines(sessionId)).toEqual(["user: one", "user: two"]);
});

test("a late Stop leaves a later turn running, and withdraws only the queued messages that it names", async () => {
  const { app, sessionId, runOf, request } = await startRunning();
  request.end(text("done"), finish());
  await app.untilLines(sessionId, ["user: one", "assistant: done"]);
  for (const text of ["two", "named", "other"]) await app.rpc.sendMessage({ sessionId, text, requestId: text });
  await app.rpc.stopRun({ sessionId, turnId: 1, withdrawnRequestIds: ["one", "named"] });
  expect((await runOf()).state).toBe(RunState.RUNNING);
  expect((await app.lines(sessionId)).slice(2)).toEqual([
    "user: two",
    "user: named (withdrawn)",
    "user: other (queued)",
  ]);
});

test("Stop ends a turn that it never saw, if a message that it withdraws began it", async () => {
  const { app, model, sessionId, runOf, request } = await startRunning();
  await app.rpc.sendMessage({ sessionId, text: "queued", requestId: "queued" });
  request.end(text("done"), finish());
  await model.next();
  await app.rpc.stopRun({ sessionId, turnId: 1, withdrawnRequestIds: ["queued"] });
  expect((await runOf()).state).toBe(RunState.STOPPED);
  await app.rpc.regenerate({ sessionId, turnId: 1, requestId: "again" });
  await app.rpc.stopRun({ sessionId, turnId: 0, withdrawnRequestIds: ["again"] });
  expect((await runOf()).state).toBe(RunState.STOPPED);
});

test("Stop can overtake a first message, and leaves no thread behind", async () => {
  const app = await startApp({ model: manualModel() });
  const sessionKey = "key";
  await app.rpc.stopRun({ sessionKey, turnId: 0, withdrawnRequestIds: ["first"] });
  expect(await reasonOf(app.rpc.sendMessage({ sessionKey, text: "one", requestId: "first" }))).toBe("WITHDRAWN");
  expect((await app.rpc.listSessions({})).sessions).toEqual([]);
  await app.skip(25 * 3_600_000);
  expect(await refusal(app.rpc.getSession({ sessionKey }))).toMatch(/^NotFound/);
});

test("a session that began with a Stop is kept and listed once it has a message", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  await app.rpc.stopRun({ sessionKey: "key", turnId: 0, withdrawnRequestIds: ["first"] });
  const { sessionId } = await app.rpc.sendMessage({ sessionKey: "key", text: "one" });
  (await model.next()).end(text("done"), finish());
  await app.untilLines(sessionId, ["user: one", "assistant: done"]);
  await app.skip(25 * 3_600_000);
  expect((await app.rpc.listSessions({})).sessions).toMatchObject([{ id: sessionId, title: "one" }]);
});

test("a Stop that names too many requests is refused", async () => {
  const { app, sessionId } = await startRunning();
  const withdrawnRequestIds = Array(65).fill("id");
  expect(await refusal(app.rpc.stopRun({ sessionId, withdrawnRequestIds }))).toMatch(/65, over the limit of 64/);
});
