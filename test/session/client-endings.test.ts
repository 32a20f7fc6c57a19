// Stop, dispose and the app's own faults, each while something else is under way.
import { RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { holdTimers } from "../clock.js";
import { backendTool, cartRead, gate, skipTime, startApp } from "./app.js";
import { call, finish, manualModel } from "./models.js";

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

test.for([["slow"], ["running", "slow"]])("stop also ends the run of a message that is late: %j", async (texts) => {
  const [model, guard, pay] = [manualModel(), gate(), vi.fn()];
  const app = await startApp(
    { model, tools: [implement(backendTool("pay", { approval: false }), pay)] },
    { guards: [({ text }) => (text === "slow" ? guard.opened : undefined)] },
  );
  const overlay = app.overlay();
  if (texts.length > 1) await overlay.send(texts[0]);
  const grace = holdTimers(1_000);
  const [sent, stopped] = [overlay.send("slow"), overlay.stop()];
  grace.expire();
  // The run that is in progress does not wait for the message.
  await expect.poll(() => stateOf(overlay).run).toBe(texts.length > 1 ? "stopped" : "idle");
  guard.open();
  await Promise.all([sent, stopped]);
  for (const request of model.requests) request.end(call("pay", "{}"), finish());
  const state = await overlay.whenIdle();
  expect([state.run, linesOf(state), state.outbox, pay.mock.calls]).toEqual(["stopped", texts, [], []]);
});

test("stop gives up the messages that are still in the page", async () => {
  const [model, entered, guard] = [manualModel(), gate(), gate()];
  const overlay = (await startApp({ model }, { guards: [() => entered.open() ?? guard.opened] })).overlay();
  const grace = holdTimers(1_000);
  const done = Promise.allSettled([...["1", "2", "3"].map((text) => overlay.send(text)), overlay.stop()]);
  await entered.opened;
  grace.expire();
  guard.open();
  expect((await done).map(({ status }) => status)).toEqual(["fulfilled", "rejected", "rejected", "fulfilled"]);
  const state = await overlay.whenIdle();
  expect([state.run, linesOf(state), state.outbox.map(({ text }) => text)]).toEqual(["stopped", ["1"], ["2", "3"]]);
});

test.for([
  ["its conversation is left", (overlay) => overlay.reset()],
  ["its tool is removed", (_, unregister) => unregister()],
])("a handler does not start if %s during the claim", async ([, change]) => {
  const app = await startApp({ model: scriptedModel([{ call: cartRead }, "done"]), tools: [cartRead] });
  const [overlay, handler, claiming] = [app.overlay(), vi.fn(), gate()];
  app.intercept = ({ url }, _, pass) => (url.endsWith("/ClaimToolCall") ? claiming.open(pass) : pass());
  const unregister = overlay.tools.register(cartRead, handler);
  await overlay.send("go");
  const pass = await claiming.opened;
  const [{ id }] = (await app.rpc.listSessions({})).sessions;
  change(overlay, unregister);
  pass();
  await app.untilLines(id, ["user: go", "cart.read failed", "assistant: done"]);
  expect(handler).not.toHaveBeenCalled();
});

test.for([
  ["a reset", (overlay) => overlay.reset()],
  ["a second stop", (overlay) => overlay.stop()],
])("stop behind a slow message still ends the run, with no error, after %s", async ([, next]) => {
  const [entered, guard] = [gate(), gate()];
  const guards = [({ text }) => (text === "slow" ? (entered.open() ?? guard.opened) : undefined)];
  const app = await startApp({ model: manualModel() }, { guards });
  const overlay = app.overlay();
  await overlay.send("go");
  const [{ id }] = (await app.rpc.listSessions({})).sessions;
  const grace = holdTimers(1_000);
  overlay.send("slow").catch(() => {});
  await entered.opened;
  const done = Promise.all([overlay.stop(), next(overlay)]);
  grace.expire();
  await expect.poll(async () => (await app.session(id)).run.state).toBe(RunState.STOPPED);
  guard.open();
  await done;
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
