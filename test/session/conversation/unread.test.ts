import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { createThreadList } from "../../../sdk/client/thread-list.js";
import { stopClock } from "../../clock.js";
import { cartRead, gate, question, refusal, startApp } from "../app.js";

const tools = [cartRead, question];
const model = scriptedModel(({ text, step }) => (step === 0 && text !== "hi" ? { call: text } : "hello"));
const agent = { model, tools };

const unreadOf = async (rpc) => (await rpc.pollSessions({})).unread.map(({ sessionId }) => sessionId);
const post = (app, fields = {}, userId = "ann") => app.sidecall.as({ userId }).post({ text: "News", ...fields });

test("an answer, a question and a post are unread until they are seen or answered, and a page's call is not", async () => {
  const app = await startApp(agent);
  const { sessionId, cursor } = await app.ask("hi");
  expect((await app.rpc.listSessions({})).sessions).toMatchObject([{ unread: true }]);
  const later = await post(app, { sessionId });
  await app.rpc.markRead({ sessionId, cursor });
  expect((await app.rpc.pollSessions({})).unread).toMatchObject([{ sessionId, cursor: later.cursor }]);
  await app.rpc.markRead({ sessionId, cursor: later.cursor });
  expect(await unreadOf(app.rpc)).toEqual([]);

  await app.ask("ask", { sessionId });
  await app.restart();
  expect(await unreadOf(app.rpc)).toEqual([sessionId]);
  for (const other of ["bob", "ann@other"]) expect(await unreadOf(app.as(other))).toEqual([]);
  await app.ask("cart.read", { sessionId });
  expect(await unreadOf(app.rpc)).toEqual([]);
});

test("what is unread is found behind a page of newer sessions", async () => {
  const app = await startApp(agent);
  const { sessionId } = await post(app);
  await app.skip(1_000);
  await Promise.all(
    Array.from({ length: 50 }, async () => app.rpc.markRead({ sessionId: (await post(app)).sessionId })),
  );
  expect(await unreadOf(app.rpc)).toEqual([sessionId]);
});

test("a poll waits for its own user's change, made on any server, and no longer than it should", async () => {
  const app = await startApp(agent);
  const other = await startApp(agent, { database: app.database });
  stopClock();
  const waits = app.clock.hold(25_000);
  const { sessionId } = await post(app);
  let { version } = await app.rpc.pollSessions({});
  async function after(change) {
    const answer = app.rpc.pollSessions({ version });
    await expect.poll(waits.count).toBe(1);
    await post(app, {}, "bob");
    await change();
    const before = version;
    ({ version } = await answer);
    return { changed: version !== before, unread: (await answer).unread.length };
  }
  expect(await after(() => other.rpc.markRead({ sessionId }))).toEqual({ changed: true, unread: 0 });
  expect(await after(() => app.rpc.renameSession({ sessionId, title: "New" }))).toEqual({ changed: true, unread: 0 });
  expect(await after(() => post(other))).toEqual({ changed: true, unread: 1 });
  expect(await after(waits.expire)).toEqual({ changed: false, unread: 1 });

  // A server that closes answers, or refuses if it was just reading.
  const last = refusal(app.rpc.pollSessions({ version }));
  await expect.poll(waits.count).toBe(1);
  await app.sidecall.close();
  expect(await last).toMatch(/^(not refused|Unavailable)/);
});

test("clients show what is unread in any conversation, share one waiting request, and clear it for each other", async () => {
  const app = await startApp(agent);
  const waits = app.clock.hold(25_000);
  const first = await post(app);
  const tabs = [app.overlay(), app.overlay()];
  for (const tab of tabs) tab.connect();
  const stops = tabs.map((tab) => tab.watchThreads());
  const untilUnread = (ids, among = tabs) =>
    expect
      .poll(() => among.map((tab) => tab.getStore().getState().unread.toSorted()))
      .toEqual(among.map(() => ids.toSorted()));
  await untilUnread([first.sessionId]);
  await expect.poll(waits.count).toBe(1);
  const second = await post(app);
  await untilUnread([first.sessionId, second.sessionId]);

  await tabs[0].openThread(first.sessionId);
  const stopReading = tabs[0].startReading();
  await untilUnread([second.sessionId]);
  stopReading();
  stops[1]();
  await post(app, { sessionId: first.sessionId });
  await untilUnread([first.sessionId, second.sessionId], [tabs[0]]);
  tabs[0].reset();
  expect(tabs[0].getStore().getState().unread).toEqual([]);
  await expect.poll(waits.count).toBe(0);
});

test("an answer that was on the screen is read, even if the user has moved on before the server calls it unread", async () => {
  const app = await startApp(agent);
  const { open, opened } = gate();
  app.intercept = (request, _response, pass) => (request.url.includes("PollSessions") ? opened.then(pass) : pass());
  const overlay = app.overlay();
  overlay.connect();
  overlay.watchThreads();
  const stopReading = overlay.startReading();
  await overlay.send("hi");
  await overlay.whenIdle();
  stopReading();
  overlay.newConversation();
  expect(await app.rpc.listSessions({})).toMatchObject({ sessions: [{ unread: true }] });
  open();
  await expect.poll(() => unreadOf(app.rpc)).toEqual([]);
});

test("someone who has never chatted asks once, and is watched from their first message on", async () => {
  const app = await startApp(agent);
  const waits = app.clock.hold(25_000);
  let answered = 0;
  app.intercept = (request, response, pass) => {
    if (request.url.includes("PollSessions")) response.on("finish", () => answered++);
    pass();
  };
  const overlay = app.overlay();
  overlay.connect();
  overlay.watchThreads();
  await expect.poll(() => answered).toBe(1);
  expect(waits.count()).toBe(0);
  await overlay.send("hi");
  await expect.poll(() => overlay.getStore().getState().unread).toHaveLength(1);
});

test("a list that is refreshed keeps the older pages that it has loaded", async () => {
  const thread = (sessionId, updateTime) => ({ sessionId, updateTime });
  const pages = {
    first: { threads: [thread("a", 9), thread("b", 8)], nextPageToken: "second" },
    second: { threads: [thread("c", 7), thread("d", 6)], nextPageToken: "third" },
  };
  const list = createThreadList({ searchThreads: async (_query, token = "first") => pages[token] });
  await list.refresh();
  await list.loadMore();
  // "a" is deleted, and "d" has news.
  pages.first = { threads: [thread("d", 10), thread("b", 8)], nextPageToken: "second" };
  await list.refresh();
  expect(list.store.getState()).toMatchObject({
    threads: [thread("d", 10), thread("b", 8), thread("c", 7)],
    nextPageToken: "third",
  });
});
