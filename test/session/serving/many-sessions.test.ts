import { expect, test } from "vitest";
import { startApp } from "../app.js";
import { finish, manualModel, text } from "../models.js";

/** Two new sessions on one server, each in its first step. */
async function twoAnswering() {
  const model = manualModel();
  const app = await startApp({ model });
  const start = async () => ({ ...(await app.rpc.sendMessage({ text: "go" })), request: await model.next() });
  return { app, model, sessions: [await start(), await start()] };
}

test("a long answer keeps its lease when another session's answer ends", async () => {
  const { app, model, sessions } = await twoAnswering();
  const [long, short] = sessions;
  short.request.end(text("short"), finish());
  await app.untilLines(short.sessionId, ["user: go", "assistant: short"]);
  await app.skip(11_000);
  expect(long.request.abortSignal.aborted).toBe(false);
  long.request.end(text("long"), finish());
  await app.untilLines(long.sessionId, ["user: go", "assistant: long"]);
  expect(model.requests).toHaveLength(2);
});

test("a closing server ends the steps of all its sessions", async () => {
  const { app, sessions } = await twoAnswering();
  await app.sidecall.close();
  expect(sessions.map(({ request }) => request.abortSignal.aborted)).toEqual([true, true]);
});
