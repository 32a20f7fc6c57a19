import { RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { applyEvents } from "../../../sdk/timeline/reducer.js";
import { clockWithoutSweeps, stopClock } from "../../clock.js";
import { failWrites } from "../../database.js";
import { backendTool, describeItem, gate, list, skipTime, startApp } from "../app.js";
import { finish, manualModel, text } from "../models.js";

function subscribe(app, request) {
  const leave = new AbortController();
  onTestFinished(() => leave.abort());
  const stream = app.rpc.subscribe(request, { signal: leave.signal })[Symbol.asyncIterator]();
  const next = async () => (await stream.next()).value;
  async function untilDone() {
    const updates = [await next()];
    while (!updates.at(-1).events.some(({ kind }) => kind.value.state === RunState.COMPLETED && kind.case === "run"))
      updates.push(await next());
    return updates;
  }
  return { next, untilDone };
}

const busyAgent = {
  model: scriptedModel(
    [
      [{ reasoning: "Let me see" }, "ha ha ha", { call: "t" }, { widget: list, props: { title: "A long title" } }],
      "ha ha",
    ],
    { delayMs: 25 },
  ),
  tools: [
    implement(backendTool("t", { approval: false }), (_, { widgets }) =>
      widgets.start(list, { title: "B" }).append("rows", [{ sku: "a" }]),
    ),
  ],
  widgets: [list],
};

test("from any cursor, what a client had plus the events after it equals the snapshot", async () => {
  const followed = gate();
  const app = await startApp({ ...busyAgent, instructions: () => followed.opened });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  const stream = subscribe(app, { sessionId });
  const first = await stream.next();
  followed.open("Answer.");
  const live = await stream.untilDone();
  const { items, run, title } = await app.session(sessionId);
  expect(first.caughtUp).toBe(true);
  expect(live.length).toBeGreaterThan(5);
  let timeline = first.snapshot;
  for (const { events, cursor } of live) {
    timeline = applyEvents(timeline, events);
    const resumed = await subscribe(app, { sessionId, cursor }).next();
    expect(resumed.snapshot).toBeUndefined();
    expect(applyEvents(timeline, resumed.events)).toEqual({ items, run, title, states: [] });
  }
});

test("a client that asks for whole items needs no reducer", async () => {
  const app = await startApp(busyAgent);
  const { sessionId, cursor } = await app.rpc.sendMessage({ text: "go" });
  const events = (await subscribe(app, { sessionId, cursor, wholeItems: true }).untilDone()).flatMap(
    (update) => update.events,
  );
  expect(new Set(events.map(({ kind }) => kind.case))).toEqual(new Set(["item", "run"]));
  const items = new Map(events.flatMap(({ kind }) => (kind.case === "item" ? [[kind.value.id, kind.value]] : [])));
  expect([...items.values()].sort((a, b) => a.id - b.id)).toEqual((await app.session(sessionId)).items.slice(1));
});

test("a heartbeat follows a burst, and a poll waits for the next change", async () => {
  // Renewing the lease would be a change too.
  stopClock();
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId, cursor } = await app.rpc.sendMessage({ text: "go" });
  const stream = subscribe(app, { sessionId });
  await stream.next();
  expect(await stream.next()).toMatchObject({ events: [], cursor, caughtUp: false });
  expect((await app.rpc.poll({ sessionId, cursor })).update.events).toEqual([]);
  const polled = app.rpc.poll({ sessionId, cursor, wait: true });
  (await model.next()).write(text("news"));
  expect(applyEvents({ items: [] }, (await polled).update.events).items.map(describeItem)).toEqual([
    "assistant: news (streaming)",
  ]);
});

test("a while after a run, an old cursor gets a snapshot and a current one goes on", async () => {
  const app = await startApp(busyAgent);
  const { sessionId, cursor } = await app.ask("go");
  const before = await app.session(sessionId);
  await app.skip(60_000);
  for (const stale of [3, cursor + 100]) {
    expect((await subscribe(app, { sessionId, cursor: stale }).next()).snapshot.items).toEqual(before.items);
  }
  expect(await subscribe(app, { sessionId, cursor }).next()).toMatchObject({ events: [], cursor: cursor + 1 });
});

test("a long timeline opens as one page, and the rest comes page by page", async () => {
  const app = await startApp({ model: scriptedModel(({ text }) => `re ${text}`) });
  const expected = [];
  let sessionId = "";
  for (let count = 0; count < 60; count++) {
    ({ sessionId } = await app.ask(`${count}`, { sessionId }));
    expected.push(`${count}`, `re ${count}`);
  }
  const overlay = app.overlay({ sessionId });
  overlay.connect();
  expect((await overlay.whenIdle()).items).toHaveLength(50);
  await Promise.all([overlay.loadOlder(), overlay.loadOlder()]);
  await overlay.loadOlder();
  const { items, hasOlder } = await overlay.whenIdle();
  expect({ texts: items.map((item) => item.text), hasOlder }).toEqual({ texts: expected, hasOlder: false });
});

test("a step that a closing server leaves is repeated by the next, with nothing of it shown twice", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const overlay = app.overlay();
  await overlay.send("go");
  (await model.next()).write(text("half"));
  await expect.poll(() => overlay.getStore().getState().items).toHaveLength(2);
  await app.restart();
  (await model.next()).end(text("whole"), finish());
  expect((await overlay.whenIdle()).items.map((item) => item.text)).toEqual(["go", "whole"]);
  expect(app.logged).toEqual([]);
});

test("closing lets a running backend tool finish, and the next server goes on from its result", async () => {
  const [started, slow] = [gate(), gate()];
  const run = vi.fn(() => {
    started.open();
    return slow.opened;
  });
  const app = await startApp({
    model: scriptedModel([{ call: "t" }, "done"]),
    tools: [implement(backendTool("t", { approval: false }), run)],
  });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  await started.opened;
  const restarted = app.restart();
  slow.open();
  await restarted;
  await app.untilLines(sessionId, ["user: go", "t succeeded", "assistant: done"]);
  expect(run).toHaveBeenCalledOnce();
});

test("two servers on one file see each other's writes, and either can stop the run", async () => {
  const model = manualModel();
  const one = await startApp({ model });
  const other = await startApp({ model }, { database: one.database });
  const { sessionId } = await one.rpc.sendMessage({ text: "go" });
  const overlay = other.overlay({ sessionId });
  overlay.connect();
  const request = await model.next();
  request.write(text("a"));
  await other.rpc.sendMessage({ sessionId, text: "more" });
  request.write(text("b"));
  await expect
    .poll(() =>
      overlay
        .getStore()
        .getState()
        .items.map((item) => item.text),
    )
    .toEqual(["go", "ab", "more"]);
  await overlay.stop();
  await expect.poll(() => request.abortSignal.aborted).toBe(true);
});

test("a server whose lease was taken writes nothing more", async () => {
  // Otherwise the server that should be paused might renew its lease just after the clock has jumped.
  const clock = clockWithoutSweeps();
  const model = manualModel();
  const paused = await startApp({ model }, { clock });
  const other = await startApp({ model }, { database: paused.database });
  const { sessionId } = await paused.rpc.sendMessage({ text: "go" });
  const stale = await model.next();
  await other.skip(10_000);
  stale.end(text("stale"), finish());
  (await model.next()).end(text("fresh"), finish());
  await paused.untilLines(sessionId, ["user: go", "assistant: fresh"]);
});

test("a server that was only paused keeps its own step", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  const request = await model.next();
  skipTime(60_000);
  await app.sidecall.sweep();
  request.end(text("kept"), finish());
  await app.untilLines(sessionId, ["user: go", "assistant: kept"]);
});

test("clean restarts never use up a step's attempts", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  for (let count = 0; count < 4; count++) {
    await model.next();
    await app.restart();
  }
  (await model.next()).end(text("done"), finish());
  await app.untilLines(sessionId, ["user: go", "assistant: done"]);
});

test("a waiting poll for whole items stays quiet until an item is whole", async () => {
  // Renewing the lease would be a change too.
  stopClock();
  const app = await startApp({ model: scriptedModel(["one two three four"], { delayMs: 60 }) });
  const { sessionId, cursor } = await app.rpc.sendMessage({ text: "go" });
  const { events } = (await app.rpc.poll({ sessionId, cursor, wholeItems: true, wait: true })).update;
  expect(describeItem(events[0].kind.value)).toBe("assistant: one two three four");
});

test("a write that fails for a moment loses no result, and fails no other session", async () => {
  const [started, slow] = [gate(), gate()];
  const run = vi.fn(() => {
    if (run.mock.calls.length === 2) started.open();
    return slow.opened;
  });
  const app = await startApp({
    model: scriptedModel([{ call: "t" }, "done"]),
    tools: [implement(backendTool("t", { approval: false }), run)],
  });
  const [unlucky, other] = [await app.rpc.sendMessage({ text: "go" }), await app.rpc.sendMessage({ text: "go" })];
  await started.opened;
  const mend = await failWrites(app.database, unlucky.sessionId);
  slow.open("paid");
  const finished = ["user: go", "t succeeded", "assistant: done"];
  await app.untilLines(other.sessionId, finished);
  expect(await app.lines(unlucky.sessionId)).toContain("t executing");
  await mend();
  await app.untilLines(unlucky.sessionId, finished);
});

test("a command that changes nothing in sight still moves its followers' cursor at once", async () => {
  const app = await startApp({ model: scriptedModel(["hi"]) });
  const { sessionId, cursor } = await app.ask("go");
  const polled = app.rpc.poll({ sessionId, cursor, wholeItems: true, wait: true }, { timeoutMs: 10_000 });
  const stopped = await app.rpc.stopRun({ sessionId, requestId: "stop" });
  expect((await polled).update).toMatchObject({ events: [], cursor: stopped.cursor });
});
