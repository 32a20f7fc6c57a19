import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { InspectService, Rating } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { bytesIn, execute, rowsIn, tableIn } from "../database.js";
import { backendTool, list, refusal, skipTime, startApp } from "../session/app.js";
import { adminOf } from "./admin.js";

const dayMs = 86_400_000;
const safe = { approval: false };
const tools = [
  implement(backendTool("stock", safe), () => "plenty"),
  implement(backendTool("refund", safe), () => Promise.reject(new Error("down"))),
  implement(backendTool("pay", { effect: "sensitive", input: z.object({ card: z.string() }) }), (input, context) => {
    context.widgets.start(list, { title: input.card });
    context.addSource({ title: input.card });
    return input.card;
  }),
];

/** "Use stock" calls that tool, and "Break" fails the run. */
const model = scriptedModel(({ text, step }) => {
  if (text === "Break") throw new Error("no");
  const name = /Use (\w+)/.exec(text)?.[1];
  return name && step === 0 ? { call: name, input: name === "pay" ? { card: "zanzibar" } : {} } : "Noted.";
});

async function start() {
  const app = await startApp({ model, tools, widgets: [list] });
  const inspect = await adminOf(app, InspectService);
  /** Begins a conversation whose title is `title`. */
  async function talk(title, ...texts) {
    const { sessionId } = await app.ask(title);
    for (const text of texts) await app.ask(text, { sessionId });
    return sessionId;
  }
  const find = async (request) =>
    (await inspect.findSessions(request)).sessions.map(({ summary }) => summary.title).sort();
  return { app, inspect, talk, find };
}

test("finds the conversation that has all of the words, and in which a tool failed", async () => {
  const { talk, find } = await start();
  await talk("a", "Any purple ones?", "I mean Wellingtons.", "Use refund");
  await talk("b", "purple wellingtons", "Use stock");
  await talk("c", "green wellingtons", "Use refund");
  expect(await find({ query: "wellingtons PURPLE" })).toEqual(["a", "b"]);
  expect(await find({ query: "purple wellington", failedTool: true })).toEqual(["a"]);
  expect(await find({ tool: "stock" })).toEqual(["b"]);
  expect(await find({ tool: "stock", failedTool: true })).toEqual([]);
  expect(await find({ tool: "refund", failedTool: true })).toEqual(["a", "c"]);
  expect(await find({ query: "noted" })).toEqual(["a", "b", "c"]);
});

test("finds words in any script, whatever their case, accents and width", async () => {
  const { talk, find } = await start();
  const cases = [
    ["我想买紫色的雨靴，有货吗？", ["雨靴", "紫色的雨靴", "靴", "吗", "我"], ["紫靴", "红"]],
    ["むらさきのレインブーツをＳＫＵ４２で", ["ブーツ", "ﾌﾞｰﾂ", "sku42"], ["フーツ"]],
    ["ฉันต้องการรองเท้าบูทสีม่วง", ["รองเท้า", "สีม่วง"], ["สีแดง"]],
    ["보라색 장화를 주세요", ["장화"], ["구두"]],
    ["Çizmeler IŞIK Straße café", ["cizme", "ışık", "STRASSE", "cafe\u0301"], ["ca", "izme"]],
    ["أريد حِذَاء", ["حذاء", "اريد"], ["قميص"]],
    ["बैंगनी जूते", ["जूते"], ["जाते"]],
    ["ann@example.com, order A-1042", ["ann@example.com", "a-1042"], ["a-1043"]],
  ];
  for (const [index, [text]] of cases.entries()) await talk(`#${"x".repeat(index)}`, text);
  for (const [index, [, found, missed]] of cases.entries()) {
    for (const query of found) expect(await find({ query }), query).toEqual([`#${"x".repeat(index)}`]);
    for (const query of missed) expect(await find({ query }), query).toEqual([]);
  }
});

test("a query is only words, and one past the limits is refused", async () => {
  const { inspect, talk, find } = await start();
  await talk("a", "boots or not");
  for (const query of ['"boots" OR NOT', "boots*", "'boots':* & !(or", "boots%\0\\"]) {
    expect(await find({ query }), query).toEqual(["a"]);
  }
  for (const query of ["%", "_", "*", "§", "boots OR shoes"]) expect(await find({ query }), query).toEqual([]);
  const many = Array.from({ length: 65 }, (_, index) => index).join(" ");
  expect(await refusal(inspect.findSessions({ query: many }))).toMatch(/^InvalidArgument: query has more than 64/);
  expect(await refusal(inspect.findSessions({ query: "a".repeat(513) }))).toMatch(/^InvalidArgument: query/);
});

test("finds a failed run by its error id, even after a later run has worked", async () => {
  const { app, talk, find } = await start();
  await talk("a");
  const { items } = await app.session(await talk("b", "Break", "Again"));
  const { errorId } = items.find(({ content }) => content.case === "notice").content.value;
  expect(await find({ errorId })).toEqual(["b"]);
  expect(await find({ errorId: "000000000000" })).toEqual([]);
  expect(await find({ failedRun: true })).toEqual(["b"]);
});

test("a period finds the sessions that were active in it, and the failures that happened in it", async () => {
  const { app, talk, find } = await start();
  const midnight = Date.now() + dayMs / 2;
  const day = (index) => ({
    startTime: timestampFromMs(midnight + (index - 1) * dayMs),
    endTime: timestampFromMs(midnight + index * dayMs),
  });
  const sessionId = await talk("a", "Use refund");
  skipTime(dayMs);
  await talk("b");
  skipTime(dayMs);
  await app.ask("Thanks", { sessionId });
  expect([await find(day(0)), await find(day(1)), await find(day(2))]).toEqual([["a"], ["b"], ["a"]]);
  expect([await find({ ...day(0), failedTool: true }), await find({ ...day(2), failedTool: true })]).toEqual([
    ["a"],
    [],
  ]);
  expect(await find({ endTime: day(0).endTime })).toEqual(["a"]);
});

test("a thumbs-down is found until it is taken back, whatever else is rated", async () => {
  const { app, talk, find } = await start();
  const sessionId = await talk("a", "More");
  const [, first, , second] = (await app.session(sessionId)).items;
  const rate = ({ id }, rating) => app.rpc.setFeedback({ sessionId, itemId: id, feedback: { rating } });
  await rate(first, Rating.DOWN);
  await rate(second, Rating.UP);
  expect([await find({ rating: Rating.DOWN }), await find({ rating: Rating.UP })]).toEqual([["a"], ["a"]]);
  await rate(first, Rating.UNSPECIFIED);
  expect([await find({ rating: Rating.DOWN }), await find({ query: "noted" })]).toEqual([[], ["a"]]);
});

test("masked, edited, renamed and deleted text is never found, and leaves the index", async () => {
  const { app, talk, find } = await start();
  const sessionId = await talk("a", "Use pay");
  const { callId } = (await app.session(sessionId)).items.at(-1).content.value;
  await app.rpc.decideApproval({ sessionId, callId, approved: true, wait: true });
  expect([await find({ tool: "pay" }), await find({ query: "zanzibar" })]).toEqual([["a"], []]);

  await app.ask("quokka", { sessionId });
  await app.ask("wombat", { sessionId, replacesItemId: (await app.session(sessionId)).items.at(-2).id });
  for (const title of ["platypus", "echidna"]) await app.rpc.renameSession({ sessionId, title });
  const check = async () => {
    expect(await find({ query: "wombat echidna" })).toEqual(["echidna"]);
    for (const query of ["quokka", "platypus"]) expect(await find({ query })).toEqual([]);
  };
  await check();
  await app.skip(61_000);
  await check();
  expect(JSON.stringify(await rowsIn(app.database, "search_rows"))).not.toContain("quokka");

  await app.rpc.deleteSession({ sessionId });
  expect(await find({ query: "wombat" })).toEqual([]);
  await app.sidecall.sweep();
  expect(await bytesIn(app.database)).not.toMatch(/uokka|ombat|latypus|chidna/);
});

test("a user finds only their own conversations, and a tenant's token only that tenant's", async () => {
  const { app } = await start();
  for (const user of ["ann", "bob", "ann@acme"]) await app.as(user).sendMessage({ text: `${user} boots`, wait: true });
  await app.ask("hats");
  const titles = async (user, query) => (await app.as(user).listSessions({ query })).sessions.map(({ title }) => title);
  expect(await titles("ann", "boots")).toEqual(["ann boots"]);
  expect([await titles("ann", "bob"), await titles("cat", "boots")]).toEqual([[], []]);
  const { sessions } = await (await adminOf(app, InspectService, "acme")).findSessions({ query: "boots" });
  expect(sessions.map(({ summary }) => summary.title)).toEqual(["ann@acme boots"]);
});

test("a common word gives the same pages as a rare one", async () => {
  const { app, inspect, talk } = await start();
  const ids = [await talk("boots"), await talk("hats"), await talk("boots"), await talk("boots")];
  async function pages() {
    const first = await inspect.findSessions({ query: "boots", pageSize: 2 });
    const second = await inspect.findSessions({ query: "boots", pageSize: 2, pageToken: first.nextPageToken });
    return [first, second].map(({ sessions }) => sessions.map(({ summary }) => summary.id));
  }
  const rare = await pages();
  expect(rare.flat().sort()).toEqual(ids.toSpliced(1, 1).sort());
  await execute(
    app.database,
    `WITH RECURSIVE ids (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 6000)
     INSERT INTO ${tableIn(app.database, "search_rows")} (session, id, time, terms) SELECT '0', id, 1, ' boots ' FROM ids`,
  );
  expect(await pages()).toEqual(rare);
});

test("sessions from before the index are added to it while the server answers", async () => {
  const { app, inspect, talk, find } = await start();
  await talk("a", "purple", "Use refund");
  await app.sidecall.close();
  const [rows, unindexed] = ["search_rows", "unindexed"].map((name) => tableIn(app.database, name));
  await execute(app.database, `DELETE FROM ${rows}; INSERT INTO ${unindexed} VALUES ('')`);
  await app.restart();
  expect(await find({ query: "purple a", failedTool: true })).toEqual(["a"]);
  expect((await inspect.findSessions({})).stillIndexing).toBe(false);
});
