// Stop, dispose and the app's own faults, each while something else is under way.
import { RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { holdTimers, stopClock } from "../../clock.js";
import { backendTool, cartAdd, cartRead, gate, skipTime, startApp } from "../app.js";
import { call, finish, manualModel, text } from "../models.js";

const stateOf = (overlay) => overlay.getStore().getState();
const linesOf = ({ items }) => items.map((item) => item.text ?? `${item.name} ${item.status}`);
const echo = { model: scriptedModel(({ text }) => `re ${text}`) };
const never = new Promise(() => {});

/** An overlay whose `headers` does `fault` once, after a first turn. */
async function withFaultyHeaders(fault) {
  const headers = vi.fn(() => ({ authorization: "ann" }));
  const overlay = (await startApp(echo)).overlay({ headers });
  await overlay.send("one");
  await overlay.whenIdle();
  headers.mockImplementationOnce(fault);
  return overlay;
}

/** An overlay with a message that a guard holds on the server, until `guard` opens. */
async function withSlowMessage(before, tools = []) {
  const [model, entered, guard] = [manualModel(), gate(), gate()];
  const guards = [({ text }) => (text === "slow" ? (entered.open() ?? guard.opened) : undefined)];
  const app = await startApp({ model, tools }, { guards });
  const overlay = app.overlay();
  for (const text of before) await overlay.send(text);
  const sent = overlay.send("slow").catch((error) => error.reason);
  await entered.opened;
  return { app, model, overlay, guard, sent };
}

test.for([[[]], [["running"]]])(
  "a message in flight at Stop starts nothing, and can be sent again: %j",
  async ([before]) => {
    const pay = vi.fn();
    const tools = [implement(backendTool("pay", { approval: false }), pay)];
    const { app, model, overlay, guard, sent } = await withSlowMessage(before, tools);
    await overlay.stop();
    guard.open();
    for (const request of model.requests) request.end(call("pay", "{}"), finish());
    const state = await overlay.whenIdle();
    expect([await sent, linesOf(state), state.run]).toEqual(["stopped", before, before[0] ? "stopped" : "idle"]);
    expect(state.outbox).toMatchObject([{ text: "slow", status: "failed", cause: { kind: "stopped" } }]);

    await overlay.resend(state.outbox[0].requestId);
    await app.untilLines(
      stateOf(overlay).sessionId,
      [...before, "slow"].map((text) => `user: ${text}`),
    );
    await expect.poll(() => stateOf(overlay).outbox).toEqual([]);
    expect(pay).not.toHaveBeenCalled();
  },
);

test("Stop withdraws the messages that are still in the page, and one written after it goes", async () => {
  const { app, overlay, guard } = await withSlowMessage(["running"]);
  const done = Promise.allSettled([overlay.send("2"), overlay.stop(), overlay.send("after")]);
  expect((await done).map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
  guard.open();
  await expect.poll(() => [stateOf(overlay).run, linesOf(stateOf(overlay))]).toEqual(["running", ["running", "after"]]);
  expect(stateOf(overlay).outbox.map(({ text }) => text)).toEqual(["slow", "2"]);
  expect(await app.lines(stateOf(overlay).sessionId)).toEqual(["user: running", "user: after"]);
});

test("a Stop that is slow to arrive leaves another client's later turn running", async () => {
  const [model, stopping] = [manualModel(), gate()];
  const app = await startApp({ model });
  const overlay = app.overlay();
  await overlay.send("one");
  await expect.poll(() => stateOf(overlay).run).toBe("running");
  const { sessionId } = stateOf(overlay);
  app.intercept = ({ url }, _, pass) => (url.endsWith("/StopRun") ? stopping.open(pass) : pass());
  const stopped = overlay.stop();
  const pass = await stopping.opened;
  (await model.next()).end(text("ok"), finish());
  await app.rpc.sendMessage({ sessionId, text: "two" });
  await model.next();
  pass();
  await stopped;
  expect((await app.session(sessionId)).run.state).toBe(RunState.RUNNING);
});

test.for([
  ["its conversation is left", (overlay) => overlay.newConversation()],
  ["its tool is removed", (_, unregister) => unregister()],
])("a handler does not start if %s during the claim, and the call is on offer again", async ([, change]) => {
  stopClock();
  const model = scriptedModel([{ call: cartAdd, input: { sku: "a" } }, "done"]);
  const app = await startApp({ model, tools: [cartAdd] });
  const [overlay, handler, claiming, released] = [app.overlay(), vi.fn(), gate(), gate()];
  app.intercept = ({ url }, response, pass) => {
    if (url.endsWith("/ReleaseToolCall")) response.on("finish", released.open);
    return /Claim|Reserve/.test(url) ? claiming.open(pass) : pass();
  };
  const unregister = overlay.tools.register(cartAdd, handler);
  await overlay.send("go");
  const pass = await claiming.opened;
  const [{ id }] = (await app.rpc.listSessions({})).sessions;
  change(overlay, unregister);
  pass();
  await released.opened;
  await app.untilLines(id, ["user: go", "cart.add requested"]);
  expect(handler).not.toHaveBeenCalled();
});

test.for([
  ["a reset", (overlay) => overlay.reset()],
  ["a second stop", (overlay) => overlay.stop()],
])("stop behind a slow message still ends the run, with no error, after %s", async ([, next]) => {
  const { app, overlay, guard } = await withSlowMessage(["go"]);
  const [{ id }] = (await app.rpc.listSessions({})).sessions;
  await Promise.all([overlay.stop(), next(overlay)]);
  expect((await app.session(id)).run.state).toBe(RunState.STOPPED);
  guard.open();
  expect(stateOf(overlay).error).toBeUndefined();
});

test("messages that find their session gone keep their order in the new one", async () => {
  const app = await startApp({ model: scriptedModel([""]) });
  const overlay = app.overlay();
  await overlay.send("lost");
  await app.rpc.deleteSession({ sessionId: (await overlay.whenIdle()).sessionId });
  await Promise.all(["1", "2", "3"].map((text) => overlay.send(text)));
  expect(linesOf(await overlay.whenIdle())).toEqual(["1", "2", "3"]);
});

test("what `headers` throws is never taken for the server's answer", async () => {
  // This error's code is 5, as NotFound's is.
  const overlay = await withFaultyHeaders(() => atob("a-b_"));
  await overlay.send("two");
  expect(linesOf(await overlay.whenIdle())).toEqual(["one", "re one", "two", "re two"]);
});

test("`headers` that never answers is asked again", async () => {
  const overlay = await withFaultyHeaders(() => never);
  const timeouts = holdTimers(20_000);
  const sent = overlay.send("two");
  await expect.poll(timeouts.count).toBe(1);
  timeouts.expire();
  await sent;
  expect(linesOf(await overlay.whenIdle())).toEqual(["one", "re one", "two", "re two"]);
});

test("`headers` that never answers does not hold up a reset", async () => {
  const asked = gate();
  const overlay = await withFaultyHeaders(() => asked.open() ?? never);
  const sent = overlay.send("two");
  await asked.opened;
  overlay.reset();
  await expect(sent).rejects.toThrow("Cancelled");
  await overlay.send("three");
  expect(linesOf(await overlay.whenIdle())).toEqual(["three", "re three"]);
});

test("dispose aborts the handlers of a conversation that was left, and refuses all later commands", async () => {
  const overlay = (await startApp({ model: scriptedModel([{ call: cartRead }]), tools: [cartRead] })).overlay();
  const started = gate();
  overlay.tools.register(cartRead, (_, { signal }) => started.open(signal) ?? never);
  await overlay.send("go");
  const signal = await started.opened;
  overlay.reset();
  expect(signal.aborted).toBe(false);
  overlay.dispose();
  expect(signal.aborted).toBe(true);
  for (const command of [() => overlay.send("more"), overlay.stop, overlay.listThreads]) {
    await expect(command()).rejects.toThrow("has been disposed");
  }
});

test("in a run that no page drives, a handler is used however late it registers", async () => {
  const app = await startApp({ model: scriptedModel([{ call: cartRead }, "done"]), tools: [cartRead] });
  const { sessionId } = await app.ask("go");
  const [headStart, looks] = [holdTimers(2_000), vi.fn(() => false)];
  const overlay = app.overlay({ sessionId });
  overlay.tools.register(cartRead, () => 1, { available: looks });
  overlay.connect();
  await expect.poll(headStart.count).toBe(1);
  headStart.expire();
  await expect.poll(() => looks.mock.calls.length).toBeGreaterThan(0);
  skipTime(10_000);
  looks.mockClear();
  await expect.poll(() => looks.mock.calls.length).toBeGreaterThan(3);
  looks.mockReturnValue(true);
  expect(linesOf(await overlay.whenIdle())).toEqual(["go", "cart.read succeeded", "done"]);
});

test("twenty page tools at once cause no warning of a leak", async () => {
  const warned = vi.fn();
  process.on("warning", warned);
  onTestFinished(() => void process.off("warning", warned));
  const model = scriptedModel([Array(20).fill({ call: cartRead }), "done"]);
  const overlay = (await startApp({ model, tools: [cartRead] })).overlay();
  overlay.tools.register(cartRead, () => 1);
  await overlay.send("go");
  expect([(await overlay.whenIdle()).items.length, warned.mock.calls]).toEqual([22, []]);
});
