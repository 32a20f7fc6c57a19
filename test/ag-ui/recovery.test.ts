import { RunState } from "sidecall/protocol";
import { defineAgent, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { stopClock } from "../clock.js";
import { backendTool, gate, list } from "../session/app.js";
import { finish, manualModel, text } from "../session/models.js";
import { startAgUi, user } from "./front-end.js";

/** A front end in the middle of an answer. */
async function startAnswer(options = {}) {
  const model = manualModel();
  const app = await startAgUi(defineAgent({ model }), options);
  const front = app.frontEnd();
  const running = front.say("Hi");
  const step = await model.next();
  step.write(text("Half"));
  await front.untilLines(["user: Hi", "assistant: Half"]);
  return { model, app, front, running, step };
}

test("a step that is discarded is taken back, and earlier activities stay", async () => {
  const model = manualModel();
  const app = await startAgUi(defineAgent({ model, widgets: [list] }));
  const front = app.frontEnd();
  const first = front.say("One");
  const step = await model.next();
  const widget = { name: "List", propsJson: '{"title":"Old"}' };
  await app.sidecall.as({ userId: "ann" }).post({ sessionId: (await app.thread()).id, widget });
  step.end(text("Fine."), finish());
  await first;
  const earlier = front.lines();
  expect(earlier).toContain('List: {"title":"Old","rows":[]}');

  const second = front.say("Two");
  const lost = await model.next();
  lost.write({ type: "reasoning-delta", id: "r", delta: "Hm" }, text("Wrong"));
  await front.untilLines([...earlier, "user: Two", "reasoning: Hm", "assistant: Wrong"]);
  lost.end();
  (await model.next()).end(text("Right."), finish());
  await second;
  expect(front.lines()).toEqual([...earlier, "user: Two", "reasoning: ", "assistant: Right."]);
});

test.for(["the same request", "what it has"])("after a cut, a front end catches up by sending %s", async (what) => {
  const { model, app, front, running, step } = await startAnswer();
  front.agent.abortRun();
  await running;
  step.write(text(" and"));
  if (what === "the same request") {
    front.agent.use((input, next) => next.run({ ...input, messages: input.messages.slice(0, 1) }));
  }
  const again = front.run();
  await front.untilLines(["user: Hi", "assistant: Half and"]);
  step.end(text(" the rest."), finish());
  expect((await again).outcome).toEqual({ type: "success" });
  await front.run();
  expect(front.lines()).toEqual(["user: Hi", "assistant: Half and the rest."]);
  expect(await app.log()).toEqual(front.lines());
  expect(model.requests).toHaveLength(1);
});

test("the same request does not stop its own run, however long that has grown", async () => {
  const { open, opened } = gate();
  const slow = implement(backendTool("slow", { approval: false }), async (_, { addSource }) => {
    for (let page = 0; page < 60; page++) addSource({ title: `${page}` });
  });
  const model = scriptedModel(({ step }) => (step === 0 ? { call: slow } : opened));
  const app = await startAgUi(defineAgent({ model, tools: [slow] }));
  const [one, two] = [1, 2].map(() => app.frontEnd({ initialMessages: [user("Go", "same")] }));
  const first = one.run();
  await expect.poll(one.lines).toContain("tool: ");
  const second = two.run();
  await expect.poll(two.lines).toContain("tool: ");
  open("Done.");
  await Promise.all([first, second]);
  expect([one.lines().at(-1), two.lines().at(-1)]).toEqual(["assistant: Done.", "assistant: Done."]);
});

test("a message after Stop ends the run that was left", async () => {
  const { model, front, running, step } = await startAnswer();
  front.agent.abortRun();
  await running;
  const next = front.say("Never mind");
  (await model.next()).end(text("Fine."), finish());
  await next;
  expect(step.abortSignal.aborted).toBe(true);
  expect(front.lines()).toEqual(["user: Hi", "assistant: Half", "user: Never mind", "assistant: Fine."]);
});

test("with stopOnDisconnect, Stop ends the run at once, and an interrupt does not", async () => {
  const adapter = { stopOnDisconnect: true };
  const { app, front, running } = await startAnswer({ adapter });
  front.agent.abortRun();
  await running;
  await expect.poll(async () => (await app.thread()).run.state).toBe(RunState.STOPPED);

  const tool = implement(backendTool("refund"), () => {});
  await app.restart({ agents: { test: { model: scriptedModel([{ call: tool }, "Done."]), tools: [tool] } } });
  await front.say("Refund");
  await front.resume({ approved: true });
  expect(front.lines().at(-1)).toBe("assistant: Done.");
});

test("with stopOnDisconnect, a front end that only reads the thread leaves the run alone", async () => {
  const { app, front, running, step } = await startAnswer({ adapter: { stopOnDisconnect: true } });
  const closed = gate();
  app.intercept = (_, response, pass) => pass(response.on("close", closed.open));
  const reader = (await app.post({ messages: [] })).body.getReader();
  await reader.read();
  await reader.cancel();
  await closed.opened;
  step.write(text(" more"));
  await front.untilLines(["user: Hi", "assistant: Half more"]);
  step.end(finish());
  expect((await running).outcome).toEqual({ type: "success" });
});

test("reading a thread that holds only a post ends", async () => {
  const app = await startAgUi(defineAgent({ model: manualModel() }));
  await app.sidecall.as({ userId: "ann" }).post({ sessionKey: "thread", text: "Welcome" });
  const front = app.frontEnd();
  expect([(await front.run()).outcome, front.lines()]).toEqual([{ type: "success" }, ["assistant: Welcome"]]);
});

test("a run that another client stops is cancelled", async () => {
  const { app, running } = await startAnswer();
  await app.rpc.stopRun({ sessionId: (await app.thread()).id });
  expect((await running).outcome).toEqual({ type: "cancelled" });
});

test("a restart ends the stream with an error, and the next run gets the repeated step", async () => {
  const { model, app, front, running } = await startAnswer();
  await app.restart();
  expect(await running).toMatchObject({ type: "RUN_ERROR", code: "unavailable" });
  const again = front.run();
  (await model.next()).end(text("Whole."), finish());
  await again;
  expect(front.lines()).toEqual(["user: Hi", "assistant: Whole."]);
});

test("a failed run is a RUN_ERROR without its cause, and running again retries it", async () => {
  let isDown = true;
  const model = () => (isDown ? Promise.reject(new Error("key sk-1")) : scriptedModel(["Back."]));
  const app = await startAgUi(defineAgent({ model }));
  const front = app.frontEnd();
  const last = await front.say("Hi");
  expect(last).toEqual({ type: "RUN_ERROR", code: "failed", message: (await app.thread()).run.errorMessage });
  expect(JSON.stringify(front.events)).not.toContain("sk-1");
  isDown = false;
  expect((await app.frontEnd().run()).type).toBe("RUN_ERROR");
  await front.run();
  expect(front.lines()).toEqual(["user: Hi", "assistant: Back."]);
});

test("a quiet stream gets heartbeats, and is not buffered", async () => {
  // Renewing the lease would add one.
  stopClock();
  const app = await startAgUi(defineAgent({ model: manualModel() }));
  const response = await app.post({}, { accept: "*/*" });
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": "text/event-stream",
    "x-accel-buffering": "no",
  });
  let body = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    body += chunk;
    if (body.endsWith(":\n\n:\n\n")) break;
  }
  expect(body).toMatch(/^data: {"type":"RUN_STARTED".*\n\n(:\n\n){2}$/);
});
