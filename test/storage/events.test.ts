import { readFileSync } from "node:fs";
import { EventService } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { clockWithoutSweeps } from "../clock.js";
import { temporaryDatabase } from "../database.js";
import { backendTool, gate, list, refusal, skipTime, startApp } from "../session/app.js";
import { adminOf, readFeed } from "./admin.js";
import { agentPayingInto } from "./agent.js";
import { startNode, temporaryLedger } from "./processes.js";

const day = 86_400_000;
const echo = { model: scriptedModel(({ text }) => `re ${text}`) };
const idsOf = (events) => events.map(({ id }) => id);
const textOf = (value) => JSON.stringify(value, (_, each) => (typeof each === "bigint" ? 0 : each));
const titlesOf = (events) => events.flatMap(({ title }) => title ?? []);

function consume(app, name = "billing", options = {}) {
  const heard = [];
  return Object.assign(heard, { consumer: app.sidecall.consumeEvents(name, (event) => heard.push(event), options) });
}

/** Lets time pass, a minute at a go, until the condition holds. */
function inTime(app, look) {
  return expect.poll(() => app.skip(60_000).then(look), { interval: 50 });
}

test("a consumer gets what onEvent got, from before it began too, and goes on after a restart", async () => {
  const live = [];
  const app = await startApp(echo, { onEvent: (event) => live.push(event) });
  const ann = app.as("ann@acme");
  const { sessionId } = await ann.sendMessage({ text: "one", wait: true });
  await ann.setFeedback({ sessionId, itemId: 2, feedback: { rating: 1 } });
  await ann.sendMessage({ sessionId, text: "edited", replacesItemId: 1, wait: true });
  const first = consume(app);
  await expect.poll(() => [...first]).toEqual(live);
  expect(new Set(first.map(({ type }) => type))).toEqual(
    new Set(["item", "title", "run", "usage", "feedback", "removed"]),
  );
  expect(new Set(idsOf(first)).size).toBe(first.length);

  await app.restart();
  await ann.deleteSession({ sessionId });
  const second = consume(app);
  await expect.poll(() => [...second]).toEqual([live.at(-1)]);
  expect(app.logged).toEqual([]);
});

test("servers that share a name handle each event once, in order, and another name gets them all again", async () => {
  const live = [];
  const options = { database: temporaryDatabase(), onEvent: (event) => live.push(event) };
  const apps = [await startApp(echo, options), await startApp(echo, options)];
  const heard = [];
  for (const app of apps) app.sidecall.consumeEvents("billing", async (event) => heard.push(event));
  const audit = consume(apps[1], "audit");
  const talk = async (_, user) => {
    let sessionId = "";
    for (const turn of [0, 1, 2, 3]) {
      const app = apps[(user + turn) % 2];
      ({ sessionId } = await app.as(`user${user}`).sendMessage({ sessionId, text: "hi", wait: true }));
      await app.sidecall.sweep();
    }
  };
  await Promise.all(Array.from({ length: 8 }, talk));
  await expect.poll(() => [heard.length, audit.length], { timeout: 30_000 }).toEqual([live.length, live.length]);
  const bySession = (events) => idsOf(events.toSorted((a, b) => a.sessionId.localeCompare(b.sessionId)));
  expect(bySession(heard)).toEqual(bySession(live.toSorted((a, b) => a.cursor - b.cursor)));
  expect(idsOf(audit)).toEqual(idsOf(heard));
}, 60_000);

test("killed just after a commit, or inside the handler, a server loses no event", async () => {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  const writer = await startNode(database, ledger, { dieAfter: "last" });
  const { sessionId } = await writer.rpc.sendMessage({ text: "first", wait: true });
  await refusal(writer.rpc.renameSession({ sessionId, title: "fatal", requestId: "last" }));
  await writer.exited;

  const reader = await startNode(database, ledger, { consumeUntil: "usage" });
  expect(await reader.exited).toEqual([null, "SIGKILL"]);
  const before = readFileSync(ledger, "utf8").trim().split("\n");
  skipTime(11_000);
  const app = await startApp(agentPayingInto(ledger), { database });
  const after = consume(app);
  await expect.poll(() => titlesOf(after)).toEqual(["fatal"]);
  const { events } = await readFeed(await adminOf(app, EventService));
  // Only the event that it was killed in comes twice.
  expect([after[0].type, after[0].id]).toEqual(["usage", before.at(-1)]);
  expect([...before, ...idsOf(after).slice(1)]).toEqual(idsOf(events));
}, 60_000);

test("an event that keeps killing the process is set aside", async () => {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  const app = await startApp(echo, { database });
  await app.ask("hi");
  for (const round of [1, 2]) {
    await (await startNode(database, ledger, { consumeUntil: "usage", now: Date.now() + round * 60_000 })).exited;
  }
  const heard = consume(app, "billing", { attempts: 2 });
  await inTime(app, () => heard.at(-1)?.type).toBe("run");
  expect(await heard.consumer.eventsSetAside()).toMatchObject([{ type: "usage" }]);
}, 60_000);

test("a failure holds later events back, until the event works or is set aside, and it can be tried again", async () => {
  const app = await startApp(echo, { clock: clockWithoutSweeps() });
  const { sessionId } = await app.ask("first");
  for (const title of ["flaky", "bad", "last"]) await app.rpc.renameSession({ sessionId, title });
  const tried = [];
  let failures = { flaky: 2, bad: Infinity };
  const consumer = app.sidecall.consumeEvents("billing", async (event) => {
    tried.push(event);
    if (failures[event.title]-- > 0) throw new Error("no luck");
  });
  await inTime(app, () => titlesOf(tried)).toEqual([
    "first",
    ...Array(3).fill("flaky"),
    ...Array(5).fill("bad"),
    "last",
  ]);
  const [bad, ...others] = await consumer.eventsSetAside();
  expect([bad.title, others]).toEqual(["bad", []]);
  expect(app.logged.filter((line) => line.includes("aside"))).toEqual([expect.stringContaining(bad.id)]);

  await consumer.retrySetAside();
  expect(await consumer.eventsSetAside()).toEqual([bad]);
  failures = {};
  await consumer.retrySetAside();
  expect([await consumer.eventsSetAside(), tried.at(-1)]).toEqual([[], bad]);
});

test("a handler that hangs holds up no chat, and counts as failed", async () => {
  const app = await startApp(echo);
  const minute = app.clock.hold(60_000);
  const tried = [];
  app.sidecall.consumeEvents("billing", (event) => tried.push(event) > 1 || gate().opened);
  await app.ask("one");
  await expect.poll(() => tried).toHaveLength(1);
  expect((await app.ask("two")).turn.text).toBe("re two");
  minute.expire();
  await expect.poll(() => titlesOf(tried)).toEqual(["one", "two"]);
  expect([tried[1].id, app.logged.join()]).toEqual([tried[0].id, expect.stringContaining("took over 60 s")]);
});

test("of a deleted session only the usage is left, even for a consumer that is half way through", async () => {
  const app = await startApp(echo);
  const ann = app.as("ann#SECRET");
  const { sessionId } = await ann.sendMessage({ text: "SECRET", wait: true });
  const [heard, deleted] = [[], gate()];
  app.sidecall.consumeEvents("billing", (event) => heard.push(event) && deleted.opened);
  await expect.poll(() => heard).toHaveLength(1);
  await ann.deleteSession({ sessionId });
  deleted.open();
  await expect.poll(() => heard.slice(1).map(({ type }) => type)).toEqual(["usage", "deleted"]);
  expect([heard[1].user, heard[1].outputTokens > 0]).toEqual([{ userId: "ann" }, true]);
  const { events } = await readFeed(await adminOf(app, EventService));
  expect([idsOf(events), textOf(events)]).toEqual([idsOf(heard.slice(1)), expect.not.stringContaining("SECRET")]);
});

test("a sensitive call, its widget and what is done in it are masked, and an ordinary one's are not", async () => {
  const run = ({ word }, { widgets }) => {
    widgets.start(list, { title: `${word} title` });
    return `${word} result`;
  };
  const app = await startApp({
    model: scriptedModel(({ text, step }) =>
      step || !/^\w+$/.test(text ?? "") ? "ok" : { call: text, input: { word: `${text}!` } },
    ),
    tools: ["sensitive", "mutating"].map((effect) => implement(backendTool(effect, { effect, showResult: true }), run)),
    widgets: [list],
  });
  for (const effect of ["sensitive", "mutating"]) {
    const { sessionId, turn } = await app.ask(effect);
    for (const { callId } of turn.pendingCalls)
      await app.rpc.decideApproval({ sessionId, callId, approved: true, wait: true });
    const widgetId = (await app.session(sessionId)).items.find(({ content }) => content.case === "widget").id;
    await app.rpc.sendAction({ sessionId, widgetId, name: "pick", payloadJson: `{"sku":"${effect}! pick"}` });
  }
  const [masked, unmasked] = [consume(app), consume(app, "trusted", { unmasked: true })];
  for (const heard of [masked, unmasked]) await expect.poll(() => textOf(heard)).toContain("mutating! pick");
  const { events } = await readFeed(await adminOf(app, EventService));
  for (const text of [textOf(masked), textOf(events)]) {
    expect(text).not.toContain("sensitive!");
    for (const part of ["title", "result", "pick"]) expect(text).toContain(`mutating! ${part}`);
  }
  for (const part of ["title", "result", "pick"]) expect(textOf(unmasked)).toContain(`sensitive! ${part}`);
});

test("by RPC, the feed comes a page at a time, and a token with a tenant gets only that tenant's", async () => {
  const app = await startApp(echo, { limits: { user: { messagesPerMinute: Infinity } } });
  const say = (user) => app.as(user).sendMessage({ text: user, wait: true });
  await say("ann@a");
  // More of another tenant's than one look covers.
  for (let count = 0; count < 40; count++) await say("bob@b");
  await say("cy@a");
  const [all, own] = [await adminOf(app, EventService), await adminOf(app, EventService, "a")];
  const { events, cursor } = await readFeed(own, "", { pageSize: 2 });
  expect(idsOf(events)).toEqual(idsOf((await readFeed(all)).events.filter(({ tenantId }) => tenantId === "a")));
  expect(new Set(events.map(({ userId }) => userId))).toEqual(new Set(["ann", "cy"]));
  await say("di@a");
  expect(new Set((await readFeed(own, cursor)).events.map(({ userId }) => userId))).toEqual(new Set(["di"]));
  expect(await refusal(own.listEvents({ tenantId: "b" }))).toMatch(/^PermissionDenied/);
  expect(await refusal(own.listEvents({ cursor: "3" }))).toMatch(/^InvalidArgument: cursor must be the next_cursor/);
}, 60_000);

test("a page of long messages is cut by bytes", async () => {
  const app = await startApp(echo);
  const ann = app.sidecall.as({ userId: "ann" });
  for (let count = 0; count < 12; count++) await ann.post({ text: "x".repeat(120_000) });
  const feed = await adminOf(app, EventService);
  const itemsIn = ({ events }) => events.filter(({ kind }) => kind.case === "item").length;
  expect([itemsIn(await feed.listEvents({ pageSize: 200 })), itemsIn(await readFeed(feed))]).toEqual([4, 12]);
});

test("events pass their retention, and a reader that has missed some is told", async () => {
  const app = await startApp(echo, { eventRetentionDays: 2 });
  const feed = await adminOf(app, EventService);
  await app.ask("read");
  const early = consume(app);
  await expect.poll(() => titlesOf(early)).toEqual(["read"]);
  await early.consumer.stop();
  const behind = await readFeed(feed);
  await app.ask("missed");
  const current = await readFeed(feed, behind.cursor);
  await app.skip(day);
  await app.ask("kept");
  await app.skip(60_000);
  await app.skip(day);

  const reads = await Promise.all([behind.cursor, current.cursor, ""].map((cursor) => readFeed(feed, cursor)));
  expect(reads.map(({ hasMissed }) => hasMissed)).toEqual([true, false, false]);
  for (const { events } of reads) expect(new Set(textOf(events).match(/missed|kept/g))).toEqual(new Set(["kept"]));
  const [late, fresh] = [consume(app), consume(app, "new")];
  await expect.poll(() => [titlesOf(late), titlesOf(fresh)]).toEqual([["kept"], ["kept"]]);
  expect(app.logged).toEqual([expect.stringMatching(/billing.* has missed events/)]);
});

test("with a retention of Infinity, events are kept", async () => {
  const app = await startApp(echo, { eventRetentionDays: Infinity });
  await app.ask("old");
  await app.skip(1_000 * day);
  const reader = consume(app);
  await expect.poll(() => titlesOf(reader)).toEqual(["old"]);
  expect(app.logged).toEqual([]);
});

test("a consumer needs a name of its own, a handler and an open server", async () => {
  const { sidecall } = await startApp(echo);
  const ignore = () => {};
  sidecall.consumeEvents("billing", ignore);
  expect(() => sidecall.consumeEvents("billing", ignore)).toThrow(/already running/);
  expect(() => sidecall.consumeEvents("", ignore)).toThrow(/needs a name/);
  expect(() => sidecall.consumeEvents("other")).toThrow(/and a function/);
  expect(() => sidecall.consumeEvents("other", ignore, { attempts: 0 })).toThrow(/at least 1/);
  // Its timer would keep the process alive for nothing.
  await sidecall.close();
  expect(() => sidecall.consumeEvents("other", ignore)).toThrow(/shutting down/);
});
