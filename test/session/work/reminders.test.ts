import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { reminderTools } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { createLocalClient } from "../../../server/commands/local-client.js";
import { createCore } from "../../../server/core.js";
import { openStore } from "../../../server/store/open.js";
import { stopClock } from "../../clock.js";
import { cartRead, describeItem, gate, list, refusal, skipTime, startApp, temporaryDatabase } from "../app.js";
import { recordingModel, resultsIn, toolsIn } from "../models.js";

const hour = 60 * 60_000;

/** Noon in New York, on the day before its clocks go forward. */
function holdTime() {
  const now = Date.parse("2027-03-13T17:00:00Z");
  const spy = vi.spyOn(Date, "now").mockImplementation(() => now);
  onTestFinished(() => spy.mockRestore());
  return now;
}

/** The model makes the calls that the user types as JSON, and says "now" to anything from the app. */
async function start(options = {}, reminderOptions = {}) {
  const heard = [];
  const model = recordingModel(({ prompt, reminders }) => {
    heard.push(...reminders);
    const { role, content } = prompt.at(-1);
    if (role === "tool") return "ok";
    return content.at(-1).text.startsWith("[{") ? JSON.parse(content.at(-1).text) : "now";
  });
  const app = await startApp({ model, tools: [...reminderTools(reminderOptions), cartRead], widgets: [list] }, options);
  const { sessionId } = await app.sidecall.as({ userId: "ann" }).post({ text: "Hi" });
  const manifest = { timeZone: "America/New_York", tools: [{ name: "cart.read" }] };
  async function use(call, input = {}, fields = {}) {
    await app.ask(JSON.stringify([{ call, input }]), { sessionId, manifest, ...fields });
    return resultsIn(model.requests.at(-1)).at(-1);
  }
  const set = (when, fields) => use("reminder.set", { text: "Tea", ...when }, fields);
  const lastLines = async (count) => (await app.lines(sessionId)).slice(-count);
  return { app, model, heard, sessionId, use, set, lastLines, backend: () => app.sidecall.as({ userId: "ann" }) };
}

test("a time is read on the user's clock, across a change of that clock", async () => {
  holdTime();
  const { app, sessionId, set } = await start({}, { timeZone: "Asia/Kathmandu" });
  const dueOf = async (when, fields) => {
    await set(when, fields);
    return new Date(timestampMs((await app.session(sessionId)).items.at(-2).content.value.dueTime)).toISOString();
  };
  expect(await dueOf({ time: "13:00" })).toBe("2027-03-13T18:00:00.000Z");
  expect(await dueOf({ time: "09:00" })).toBe("2027-03-14T13:00:00.000Z");
  expect(await dueOf({ time: "02:30", afterDays: 1 })).toBe("2027-03-14T07:30:00.000Z");
  expect(await dueOf({ time: "01:30", date: "2027-11-07" })).toBe("2027-11-07T05:30:00.000Z");
  expect(await dueOf({ afterSeconds: 90 })).toBe("2027-03-13T17:01:30.000Z");
  expect(await dueOf({ time: "09:00" }, { manifest: { timeZone: "Mars/Olympus" } })).toBe("2027-03-14T03:15:00.000Z");
  expect(await set({ time: "09:00", date: "2027-03-13" })).toBe(
    "Failed. That time has passed. It is now Saturday 2027-03-13T12:00:00 in America/New_York.",
  );
  expect(await set({ time: "09:00", date: "2027-04-31" })).toMatch(/^Failed.*a real time/);
  expect(await set({ time: "25:00" })).toMatch(/^Failed.*a real time/);
  expect(await set({})).toMatch(/^Failed.*afterSeconds/);
  expect(await set({ afterSeconds: 1e300 })).toMatch(/^Failed.*366 days/);
});

test("a reminder outlasts Stop, retention and an outage, and fires once between two servers", async () => {
  const { app, model, heard, sessionId, set, lastLines } = await start({ retentionMs: hour });
  expect(await set({ afterSeconds: 3 * 3_600 })).toMatch(/^Reminder 3 is set for /);
  await app.ask("thanks", { sessionId });
  await app.rpc.stopRun({ sessionId });
  await app.skip(2 * hour);
  expect(await lastLines(2)).toEqual(["user: thanks", "assistant: now"]);
  await app.restart({ retentionMs: undefined });
  const other = await startApp({ model }, { database: app.database });
  await Promise.all([app.skip(5 * hour), other.sidecall.sweep()]);
  await expect.poll(() => lastLines(3)).toEqual(["assistant: now", "notice: Reminder: Tea", "assistant: now"]);
  expect(heard).toEqual(["Tea"]);
});

test("reminders are listed, limited, and end with a cancellation, an edit or their session", async () => {
  const { app, model, sessionId, use, set } = await start();
  const due = { call: "reminder.set", input: { text: "Tea", afterSeconds: 3_600 } };
  await app.ask(JSON.stringify(Array(20).fill(due)), { sessionId });
  expect(await set(due.input)).toMatch(/^Failed.*limit is 20/);
  const listed = async () => JSON.parse(await use("reminder.list")).reminders.map(({ id }) => id);
  const [first, ...rest] = await listed();
  await use("reminder.cancel", { id: first });
  expect(await use("reminder.cancel", { id: first })).toMatch(/^Failed. No reminder/);
  expect(await listed()).toEqual(rest);
  await app.ask("never mind", { sessionId, replacesItemId: 2 });
  expect(await listed()).toEqual([]);
  await set(due.input);
  await app.rpc.deleteSession({ sessionId });
  const { length } = model.requests;
  await app.skip(2 * hour);
  await app.restart();
  expect(model.requests).toHaveLength(length);
  expect(app.logged).toEqual([]);
});

test("a run that the clock begins is offered the page's tools only while a page is connected, to any server", async () => {
  const { app, model, sessionId, set, lastLines } = await start();
  const fire = async () => {
    await app.skip(6_000);
    await expect.poll(() => lastLines(2)).toEqual(["notice: Reminder: Tea", "assistant: now"]);
    return toolsIn(model.requests.at(-1));
  };
  stopClock();
  await set({ afterSeconds: 5 });
  expect(await fire()).not.toContain("cart_read");
  await set({ afterSeconds: 5 });
  expect(toolsIn(model.requests.at(-1))).toContain("cart_read");
  const other = await startApp({ model, tools: [cartRead] }, { database: app.database });
  await other.rpc.subscribe({ sessionId })[Symbol.asyncIterator]().next();
  // Counts are stored in order, so the page's is in once this command's is.
  await other.rpc.renameSession({ sessionId, title: "Tea" });
  expect(await fire()).toContain("cart_read");
});

test("a scheduled post is unseen until its time, even if it creates its session, and then comes once", async () => {
  const { app, backend } = await start();
  const at = (ms) => timestampFromMs(Date.now() + ms);
  const post = { sessionKey: "k", text: "Renew today", run: true, requestId: "1", deliverTime: at(48 * hour) };
  const { sessionId } = await backend().post(post);
  await backend().post(post);
  await backend().post({ sessionId, notice: "First", deliverTime: at(47 * hour) });
  await app.rpc.stopRun({ sessionId, withdrawnRequestIds: ["other"] });
  await app.skip(46 * hour);
  expect(await app.lines(sessionId)).toEqual([]);
  await app.restart();
  await app.skip(3 * hour);
  await app.untilLines(sessionId, ["notice: First", "assistant: Renew today", "assistant: now"]);
  await app.skip(hour);
  await backend().post({ sessionId, notice: "Past", deliverTime: at(-1) });
  expect(await app.lines(sessionId)).toHaveLength(4);

  const later = { sessionId, text: "Later", deliverTime: at(hour) };
  expect(await refusal(backend().post({ ...later, deliverTime: at(9_000 * hour) }))).toMatch(/^InvalidArgument.*366/);
  for (let count = 0; count < 20; count++) await backend().post(later);
  expect(await refusal(backend().post(later))).toMatch(/^ResourceExhausted.*20 scheduled posts/);
});

test("a posted widget is updated in place, and the model is told at the end of its prompt", async () => {
  const { app, model, sessionId, backend, lastLines } = await start();
  const propsOf = (title) => JSON.stringify({ title, rows: [] });
  const post = { sessionId, notice: "Order", widget: { name: "List", propsJson: propsOf("Paid") }, requestId: "1" };
  const { widgetId } = await backend().post(post);
  expect((await backend().post(post)).widgetId).toBe(widgetId);
  const update = (title) => backend().updateWidget({ sessionId, widgetId, propsJson: propsOf(title) });
  await update("Packed");
  await app.ask("where?", { sessionId });
  await update("Shipped");
  await update("Delivered");
  await app.ask("and now?", { sessionId });
  await app.ask("sure?", { sessionId });
  expect((await lastLines(7))[0]).toBe(`List ${propsOf("Delivered")}`);
  const prompts = model.requests.map(({ prompt }) => JSON.stringify(prompt).slice(0, -1));
  expect(prompts[2].match(/Paid|Packed|Shipped|Delivered/g)).toEqual(["Packed", "Delivered"]);
  expect(prompts[1].startsWith(prompts[0]) && prompts[2].startsWith(prompts[1])).toBe(true);
  expect(await refusal(update(7))).toMatch(/^InvalidArgument: props_json/);
  expect(await refusal(backend().updateWidget({ sessionId, widgetId: 1 }))).toMatch(/names no posted widget/);
  expect(await refusal(app.rpc.updateWidget({ sessionId, widgetId }))).toMatch(/^PermissionDenied/);
});

/** A server whose store the test can hold up. */
function startCore(store, agent, options = {}) {
  const core = createCore({ store, agents: new Map([["test", agent]]), report: vi.fn(), ...options });
  onTestFinished(() => core.close().then(store.close));
  return { core, client: createLocalClient(core.service, { userId: "ann", trusted: true }) };
}

test("retention spares a session in which a post is scheduled just after it was found idle", async () => {
  const store = openStore(temporaryDatabase());
  const inactive = async (since, limit) => {
    const ids = await store.inactive(since, limit);
    const deliverTime = timestampFromMs(Date.now() + hour);
    for (const sessionId of ids) await client.post({ sessionId, text: "Later", deliverTime, requestId: "later" });
    return ids;
  };
  const { core, client } = startCore({ ...store, inactive }, { model: scriptedModel(["ok"]) }, { retentionMs: hour });
  const { sessionId } = await client.sendMessage({ text: "hi", wait: true });
  for (const ms of [2 * hour, hour]) {
    skipTime(ms);
    await core.sweep();
  }
  expect(describeItem((await client.getSession({ sessionId })).session.items.at(-1))).toBe("assistant: Later");
});

test("a reminder does not wait for another session's compaction", async () => {
  const store = openStore(temporaryDatabase());
  const [compacting, finishCompaction] = [gate(), gate()];
  const uncompactedEntries = async (id) => {
    compacting.open();
    await finishCompaction.opened;
    return store.uncompactedEntries(id);
  };
  const model = scriptedModel(({ text, step }) =>
    text === "tea" && step === 0 ? { call: "reminder.set", input: { text: "Tea", afterSeconds: 70 } } : "ok",
  );
  const { core, client } = startCore({ ...store, uncompactedEntries }, { model, tools: reminderTools() });
  onTestFinished(() => finishCompaction.open());
  await client.sendMessage({ text: "hi", wait: true });
  skipTime(30_000);
  const { sessionId } = await client.sendMessage({ text: "tea", wait: true });
  skipTime(31_000);
  void core.sweep();
  await compacting.opened;
  skipTime(40_000);
  const lines = async () => (await client.getSession({ sessionId })).session.items.map(describeItem);
  await expect.poll(lines).toContain("notice: Reminder: Tea");
});
