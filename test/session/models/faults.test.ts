import { RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { expect, test, vi } from "vitest";
import { backendTool, cartAdd, cartRead, startApp } from "../app.js";
import { call, finish, manualModel, recordingModel, resultsIn, text, toolsIn } from "../models.js";

const nested = (depth) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`;

test.each([
  ["is cut by the token limit", [call("t", "{}"), finish("length")], /cut off/],
  ["never gets its end", [{ type: "tool-input-start", id: "0", toolName: "t" }, finish()], /cut off/],
  ["is not JSON", [call("t", '{"a":'), finish()], /not JSON/],
  ["is not an object", [call("t", "[]"), finish()], /invalid/],
  ["nests 1,000 deep", [call("t", nested(1000)), finish()], /limit of 64 levels/],
  ["names no tool", [call("no such\ud83d tool", "{}"), finish()], /no such tool/],
])("a call that %s never runs, and the model is told why", async (_, parts, why) => {
  const [model, run] = [manualModel(), vi.fn()];
  const app = await startApp(
    { model, tools: [implement(backendTool("t", { approval: false }), run)] },
    { binary: false },
  );
  const overlay = app.overlay();
  await overlay.send("go");
  (await model.next()).end(...parts);
  const next = await model.next();
  expect(resultsIn(next)[0]).toMatch(why);
  expect(next.prompt.at(-2).content).toEqual([
    expect.objectContaining({ input: {}, toolName: expect.stringMatching(/^\w+$/) }),
  ]);
  next.end(text("sorry"), finish());
  expect((await overlay.whenIdle()).items.map(({ status }) => status)).toEqual(["complete", "failed", "complete"]);
  expect(run).not.toHaveBeenCalled();
});

test.each([
  ["ends with no finish", []],
  ["is finished by the package", [{ type: "finish", finishReason: { unified: "other" } }]],
  ["carries an error", [{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }]],
  ["hangs", undefined],
])("a stream that %s is discarded and tried again, and its call has its effect once", async (_, ending) => {
  const [model, run] = [manualModel(), vi.fn()];
  const modelTimeoutMs = 77_000;
  const app = await startApp({
    model,
    tools: [implement(backendTool("t", { approval: false }), run)],
    modelTimeoutMs,
  });
  const deadline = app.clock.hold(modelTimeoutMs);
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  const first = await model.next();
  first.write(text("lost"), call("t", "{}"));
  if (ending) first.end(...ending);
  else {
    await expect.poll(() => app.lines(sessionId)).toHaveLength(3);
    deadline.expire();
  }
  (await model.next()).end(text("kept"), call("t", "{}"), finish());
  (await model.next()).end(finish());
  await app.untilLines(sessionId, ["user: go", "assistant: kept", "t succeeded"]);
  expect(first.abortSignal.aborted).toBe(true);
  expect(run).toHaveBeenCalledOnce();
});

test("a lasting fault fails the run with safe words and an id, and the session goes on", async () => {
  const fault = Object.assign(new Error("key sk-123 at 10.1.2.3"), {
    statusCode: 500,
    responseHeaders: { "retry-after": "0" },
  });
  const model = recordingModel((turn) => (turn.text === "go" ? Promise.reject(fault) : "fine"));
  const app = await startApp({ model });
  const { sessionId, turn } = await app.ask("go");
  expect(turn).toMatchObject({
    state: RunState.FAILED,
    errorMessage: "The model failed to answer. Try again in a moment.",
  });
  expect(model.requests).toHaveLength(3);
  const session = await app.session(sessionId);
  expect(JSON.stringify(session.items.map(({ content }) => content))).not.toMatch(/sk-123|10\.1\.2\.3/);
  expect(app.logged).toEqual([expect.stringContaining(session.items[1].content.value.errorId)]);
  expect((await app.ask("again", { sessionId })).turn).toMatchObject({ text: "fine", errorMessage: "" });
});

test("an answer that reaches the length limit is kept, with a notice", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  (await model.next()).end(text("Long"), finish("length"));
  await app.untilLines(sessionId, [
    "user: go",
    "assistant: Long",
    "notice: The answer reached the model's length limit.",
  ]);
});

test("the step budget holds across round trips and a restart", async () => {
  const model = recordingModel((turn) => (turn.text === "go" ? { call: cartRead } : "fresh"));
  const app = await startApp({ model, tools: [cartRead], maxSteps: 3 });
  let { sessionId, turn } = await app.ask("go");
  while (turn.state === RunState.WAITING) {
    await app.restart();
    const { callId } = turn.pendingCalls[0];
    ({ turn } = await app.rpc.submitToolResult({
      sessionId,
      callId,
      outcome: { case: "text", value: "x" },
      wait: true,
    }));
  }
  expect(turn.errorMessage).toMatch(/limit of 3 steps/);
  expect(model.requests).toHaveLength(3);
  expect((await app.ask("next", { sessionId })).turn.text).toBe("fresh");
});

test("there is still a tool list once every page tool has gone", async () => {
  const model = recordingModel([{ call: cartAdd, input: { sku: "a" } }, "done"]);
  const app = await startApp({ model, tools: [cartAdd] });
  const { sessionId } = await app.ask("go");
  await app.ask("else", { sessionId, manifest: {} });
  expect(toolsIn(model.requests[1])).toEqual(["no_tools"]);
});

test("a fault in the app's own functions fails the run, and only the log says what it was", async () => {
  const app = await startApp({
    model: recordingModel(["hi"]),
    instructions: () => Promise.reject(new Error("secret")),
  });
  expect((await app.ask("go")).turn.errorMessage).toBe("The assistant could not be set up.");
  expect(app.logged.join()).toContain("secret");
});

test("empty deltas do not keep a step alive", async () => {
  const model = manualModel();
  const app = await startApp({ model, modelTimeoutMs: 100 });
  await app.rpc.sendMessage({ text: "go" });
  const { write, abortSignal } = await model.next();
  await expect.poll(() => abortSignal.aborted || write(text(""))).toBe(true);
});
