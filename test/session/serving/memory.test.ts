// What one user has in the server's memory is bounded, and what does not fit waits or is cut off.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { text as textOf } from "node:stream/consumers";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { createLocalClient } from "../../../server/commands/local-client.js";
import { createCore } from "../../../server/core.js";
import { openStore } from "../../../server/store/open.js";
import { refusal, startApp, temporaryDatabase } from "../app.js";
import { finish, manualModel, recordingModel, text } from "../models.js";

vi.setConfig({ testTimeout: 90_000 });

const path = (method) => `/sidecall.v1.SessionService/${method}`;
const photoOf = (megabytes) =>
  Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), randomBytes(megabytes * 2 ** 20)]);

/** Only the looks at readers are held: the server has already started its sweep. */
async function withOneStream(agent = { model: scriptedModel(["ok"]) }) {
  const app = await startApp(agent, { limits: { user: { openStreams: 1 } } });
  const looks = app.clock.hold(1_000);
  const { sessionId } = await app.ask("go");
  const isCounted = async () => /Too many conversations/.test(await refusal(app.rpc.poll({ sessionId })));
  const pass = (seconds) => {
    for (let count = 0; count < seconds && looks.count() > 0; count++) looks.expire();
  };
  return { app, sessionId, isCounted, pass };
}

test.for(["connect+json", "grpc-web+json"])("a %s stream that is not read ends, and stops counting", async (type) => {
  const { app, sessionId, isCounted, pass } = await withOneStream();
  const headers = { authorization: "ann", "content-type": `application/${type}` };
  const body = encodeEnvelope(0, Buffer.from(JSON.stringify({ sessionId })));
  const response = await app.sidecall.fetch(
    new Request(app.url + path("Subscribe"), { method: "POST", headers, body }),
  );
  await response.body.getReader().read();
  // The host holds one more message for its reader, and asks for none after that.
  await app.rpc.renameSession({ sessionId, title: "New" });
  await app.session(sessionId);
  pass(29);
  expect(await isCounted()).toBe(true);
  pass(2);
  await expect.poll(isCounted).toBe(false);
});

test("a quiet stream whose reader keeps up is left alone", async () => {
  const { app, sessionId, isCounted, pass } = await withOneStream();
  const updates = app.rpc.subscribe({ sessionId })[Symbol.asyncIterator]();
  await updates.next();
  pass(100);
  await app.rpc.renameSession({ sessionId, title: "New" });
  expect([(await updates.next()).done, await isCounted()]).toEqual([false, true]);
});

test("a stream in this process ends at its time even if nobody reads it", async () => {
  const { app, sessionId, isCounted } = await withOneStream();
  const life = app.clock.hold(9 * 60_000);
  await app.sidecall.as({ userId: "ann" }).subscribe({ sessionId })[Symbol.asyncIterator]().next();
  expect(await isCounted()).toBe(true);
  life.expire();
  await expect.poll(isCounted).toBe(false);
});

test("a download that is not read is cut off, and the user's next one waits until then", async () => {
  const { app, sessionId, pass } = await withOneStream();
  const { attachment } = await app.rpc.uploadAttachment({ sessionId, name: "a.png", data: photoOf(9) });
  const file = { sessionId, attachmentId: attachment.id };
  const headers = { authorization: "ann", "content-type": "application/json" };
  const sent = request(app.url + path("GetAttachment"), { method: "POST", headers }).end(JSON.stringify(file));
  const [unread] = await once(sent, "response");
  const done = vi.fn();
  const next = app.rpc.getAttachment({ ...file, length: 8 }).finally(done);
  await app.session(sessionId);
  expect(done).not.toHaveBeenCalled();
  await expect.poll(() => pass(31) ?? done.mock.calls.length).toBe(1);
  expect((await next).data).toHaveLength(8);
  await expect(textOf(unread)).rejects.toThrow("aborted");
});

test("no memory is set aside for uploads that wait for room", async () => {
  const app = await startApp({ model: scriptedModel(["ok"]) });
  const patience = app.clock.hold(20_000);
  app.intercept = vi.fn(app.intercept);
  const before = process.memoryUsage().arrayBuffers;
  const headers = { authorization: "ann", "content-type": "application/json", "content-length": 14_000_000 };
  for (let count = 0; count < 10; count++) {
    const upload = request(app.url + path("UploadAttachment"), { method: "POST", headers });
    onTestFinished(() => void upload.destroy());
    upload.on("error", () => {}).write(`{"data":"${"A".repeat(20_000)}`);
  }
  await expect.poll(() => [app.intercept.mock.calls.length, patience.count()]).toEqual([10, 1]);
  await app.as("bob").sendMessage({ text: "hi", wait: true });
  expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(28_000_000);
});

test("an upload that stalls holds up only its own user's files, and not for ever", async () => {
  const app = await startApp({ model: scriptedModel(["ok"]) });
  const patience = app.clock.hold(20_000);
  const headers = { authorization: "ann", "content-type": "application/json" };
  const stalled = request(app.url + path("UploadAttachment"), { method: "POST", headers });
  onTestFinished(() => void stalled.destroy());
  stalled.on("error", () => {}).write(`{"data":"${"A".repeat(20_000)}`);
  await expect.poll(patience.count).toBe(1);
  const upload = { sessionKey: "key", name: "a.png", data: photoOf(3) };
  const done = vi.fn();
  const own = app.rpc.uploadAttachment(upload).finally(done);
  await app.as("bob").uploadAttachment(upload);
  expect((await app.ask("x".repeat(100_000))).turn.text).toBe("ok");
  expect(done).not.toHaveBeenCalled();
  patience.expire();
  expect(await textOf((await once(stalled, "response"))[0])).toMatch(/deadline_exceeded/);
  expect((await own).attachment.name).toBe("a.png");
});

test("a prompt with large files waits for its user's last one, and Stop ends the wait", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const send = async (userId, sessionKey) => {
    const client = app.sidecall.as({ userId });
    const { attachment } = await client.uploadAttachment({ sessionKey, name: "a.png", data: photoOf(8) });
    return client.sendMessage({ sessionKey, text: sessionKey, attachmentIds: [attachment.id] });
  };
  const said = ({ prompt }) => prompt[0].content.at(-1).text;
  await send("ann", "first");
  const first = await model.next();
  const { sessionId } = await send("ann", "stopped");
  await send("ann", "third");
  await send("bob", "other");
  expect(said(await model.next())).toBe("other");
  await app.rpc.stopRun({ sessionId });
  first.end(text("ok"), finish());
  expect(said(await model.next())).toBe("third");
  expect(app.logged).toEqual([]);
});

test("a field that the server does not know is not stored", async () => {
  const app = await startApp({ model: scriptedModel(["ok"]) });
  const { sessionId } = await app.ask("go");
  const feedback = { $typeName: "sidecall.v1.Feedback", rating: 1, comment: "" };
  const $unknown = [{ no: 99, wireType: 2, data: Uint8Array.of(1, 7) }];
  await app.rpc.setFeedback({ sessionId, itemId: 2, feedback: { ...feedback, $unknown } });
  expect((await app.session(sessionId)).items[1].feedback).toEqual(feedback);
});

test("regenerating reads no more of a long history than the model's window holds", async () => {
  const store = openStore(temporaryDatabase());
  const model = recordingModel(["ok"]);
  const agents = new Map([["test", { model, contextTokens: 200_000 }]]);
  const core = createCore({ store, agents, report: vi.fn(), limits: { user: { tokensPerDay: Infinity } } });
  onTestFinished(() => core.close().then(store.close));
  const client = createLocalClient(core.service, { userId: "ann" });
  const send = (index) => client.sendMessage({ sessionKey: "key", text: `${index} `.padEnd(120_000, "x"), wait: true });
  for (let index = 1; index < 30; index++) await send(index);
  const { sessionId } = await send(30);
  const reads = vi.spyOn(store, "finishedItems");
  await client.regenerate({ sessionId, wait: true });
  const rows = reads.mock.settledResults.flatMap(({ value }) => value);
  expect(rows.reduce((sum, { length }) => sum + length, 0)).toBeLessThan(1_500_000);
  const asked = model.requests.at(-1).prompt.filter(({ role }) => role === "user");
  expect(asked.map(({ content }) => content[0].text.slice(0, 2))).toEqual(["[T", "29", "30"]);

  await client.sendMessage({ sessionId, text: "again", replacesItemId: 3, wait: true });
  expect((await client.getSession({ sessionId })).session.items).toHaveLength(4);
});
