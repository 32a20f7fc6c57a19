import { AsyncLocalStorage } from "node:async_hooks";
import { implement } from "sidecall/server";
import { expect, test } from "vitest";
import { backendTool, startApp } from "../app.js";
import { call, finish, manualModel, text } from "../models.js";

/** A host that keeps the process alive only for what `waitUntil` is given during a request. */
async function startHosted() {
  const current = new AsyncLocalStorage();
  const model = manualModel();
  const tools = [implement(backendTool("t", { approval: false }), () => 1)];
  const app = await startApp({ model, tools }, { waitUntil: (work) => current.getStore()?.push(work) });
  const backend = () => app.sidecall.as({ userId: "ann" });
  async function invoke(handler) {
    const kept = [];
    const response = await current.run(kept, handler);
    const frozen = (async () => {
      for (const work of kept) await work;
    })();
    return { response, frozen };
  }
  async function answerInTwoSteps() {
    (await model.next()).end(call("t", "{}"), finish());
    (await model.next()).end(text("done"), finish());
  }
  return { app, backend, invoke, answerInTwoSteps };
}

const whole = ["user: go", "t succeeded", "assistant: done"];

test("the request that starts a run keeps the process alive for all of its steps and tools", async () => {
  const { app, backend, invoke, answerInTwoSteps } = await startHosted();
  const { response, frozen } = await invoke(() => backend().sendMessage({ text: "go" }));
  const [lines] = await Promise.all([frozen.then(() => app.lines(response.sessionId)), answerInTwoSteps()]);
  expect(lines).toEqual(whole);
});

test("a sweep keeps it alive for a run that began outside any request, as one that the timer resumes does", async () => {
  const { app, backend, invoke, answerInTwoSteps } = await startHosted();
  const { sessionId } = await backend().sendMessage({ text: "go" });
  const { frozen } = await invoke(app.sidecall.sweep);
  const [lines] = await Promise.all([frozen.then(() => app.lines(sessionId)), answerInTwoSteps()]);
  expect(lines).toEqual(whole);
});
