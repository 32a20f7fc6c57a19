import { NoticeKind, RunState } from "sidecall/protocol";
import { scriptedModel } from "sidecall/testing";
import { beforeEach, expect, test, vi } from "vitest";
import { rowsIn } from "../../database.js";
import { refusal, startApp } from "../app.js";
import { startKeyed, visitor } from "../keyed.js";
import { finish, manualModel, text } from "../models.js";

const agent = { model: scriptedModel(["hello"]) };
const day = 86_400_000;

// The clock stands at the start of a day, so that no window ends in a test, and no wait shrinks between two readings.
beforeEach(() => {
  const midnight = Math.ceil(Date.now() / day) * day;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => midnight);
  return () => clock.mockRestore();
});

const admitted = async (calls) =>
  (await Promise.all(calls.map(refusal))).filter((each) => each === "not refused").length;

test("of a burst of messages through two servers, no more than the limit get in, and the rest are told when", async () => {
  const limits = { user: { messagesPerMinute: 5 } };
  const app = await startApp(agent, { limits });
  const apps = [app, await startApp(agent, { limits, database: app.database })];
  expect(await admitted(Array.from({ length: 30 }, (_, index) => apps[index % 2].ask("hi")))).toBe(5);
  const error = await app.ask("hi").catch((error) => error);
  expect(error.rawMessage).toMatch(/^Too many messages\. Try again in \d+ seconds\.$/);
  expect(error.metadata.get("Retry-After")).toBe(/\d+/.exec(error.rawMessage)[0]);
  expect(await refusal(app.as("bob").sendMessage({ text: "hi", wait: true }))).toBe("not refused");
  await app.skip(60_000);
  expect(await refusal(app.ask("hi"))).toBe("not refused");
  await app.skip(3 * day);
  expect(await rowsIn(app.database, "counters")).toEqual([]);
});

test("a repeat is not charged, and Stop is never refused", async () => {
  const app = await startApp({ model: manualModel() }, { limits: { user: { commandsPerMinute: 1 } } });
  const send = (requestId) => app.rpc.sendMessage({ text: "hi", sessionKey: "one", requestId });
  const { sessionId } = await send("1");
  expect(await refusal(send("1"))).toBe("not refused");
  expect(await refusal(send("2"))).toMatch(/^ResourceExhausted: Too many requests/);
  await app.rpc.stopRun({ sessionId });
  await app.skip(60_000);
  expect((await app.rpc.poll({ sessionId })).update.snapshot.run.state).toBe(RunState.STOPPED);
});

test("streams are counted across servers, and one that closes makes room", async () => {
  const limits = { user: { openStreams: 2 } };
  const app = await startApp(agent, { limits });
  const other = await startApp(agent, { limits, database: app.database });
  const { sessionId } = await app.ask("hi");
  const leaving = new AbortController();
  const open = ({ rpc }, signal) => rpc.subscribe({ sessionId }, { signal })[Symbol.asyncIterator]().next();
  await Promise.all([open(app, leaving.signal), open(other)]);
  const error = await open(other).catch((error) => error);
  expect([error.rawMessage, error.metadata.has("Retry-After")]).toEqual([expect.stringMatching(/are open/), true]);
  expect(await refusal(other.rpc.poll({ sessionId }))).toMatch(/^ResourceExhausted/);
  leaving.abort();
  await expect.poll(() => refusal(other.rpc.poll({ sessionId }))).toBe("not refused");
});

test("a server that closes gives back the count of its streams", async () => {
  const app = await startApp(agent, { limits: { user: { openStreams: 1 } } });
  const { sessionId } = await app.ask("hi");
  for (let restarts = 0; restarts < 3; restarts++) {
    expect(await refusal(app.rpc.subscribe({ sessionId })[Symbol.asyncIterator]().next())).toBe("not refused");
    await app.restart();
  }
});

test.for([
  ["a snapshot", (rpc, { sessionId }) => rpc.poll({ sessionId, wait: true })],
  ["nothing", (rpc, { sessionId, cursor }) => rpc.poll({ sessionId, cursor })],
  ["the same news again", (rpc, { sessionId, cursor }) => rpc.poll({ sessionId, cursor: cursor - 1, wait: true })],
  ["a stream", (rpc, { sessionId }) => rpc.subscribe({ sessionId })[Symbol.asyncIterator]().next()],
])("asking for %s counts as a command", async ([, read]) => {
  const app = await startApp(agent, { limits: { user: { commandsPerMinute: 4 } } });
  const sent = await app.ask("hi");
  for (let count = 0; count < 3; count++) await read(app.rpc, sent);
  expect(await refusal(read(app.rpc, sent))).toMatch(/^ResourceExhausted: Too many requests/);
});

test("a client follows an answer by polling, in far more requests than the limit on commands", async () => {
  const model = manualModel();
  const app = await startApp({ model }, { limits: { user: { commandsPerMinute: 8 } } });
  let { sessionId, cursor } = await app.rpc.sendMessage({ text: "hi" });
  const request = await model.next();
  for (let count = 0; count < 40; count++) {
    request.write(text("ha"));
    ({ cursor } = (await app.rpc.poll({ sessionId, cursor, wait: true })).update);
  }
  expect(await refusal(app.rpc.renameSession({ sessionId, title: "Laughs" }))).toBe("not refused");
});

test("a step is charged what it used, or its estimate if it is stopped, and is not started past the day's tokens", async () => {
  const model = manualModel();
  const app = await startApp({ model }, { limits: { user: { tokensPerDay: 20_000 } } });
  const { sessionId } = await app.rpc.sendMessage({ text: "hi" });
  for (let turn = 0; turn < 4; turn++) {
    const request = await model.next();
    expect(request.maxOutputTokens).toBe(8_192);
    request.end(text("ok"), { ...finish(), usage: { inputTokens: { total: 10 }, outputTokens: { total: 5 } } });
    await expect.poll(async () => (await app.session(sessionId)).run.usage).toMatchObject([{ inputTokens: 10 }]);
    await app.rpc.sendMessage({ sessionId, text: "more" });
  }
  await model.next();
  await app.rpc.stopRun({ sessionId });
  await app.rpc.sendMessage({ sessionId, text: "more" });
  await model.next();
  await app.rpc.stopRun({ sessionId });

  const { turn } = await app.ask("more", { sessionId });
  expect(turn.errorMessage).toBe("The assistant has reached its limit for today. Try again in 24 hours.");
  const notice = (await app.session(sessionId)).items.at(-1).content.value;
  expect([notice.kind, Number(notice.retryTime.seconds) % 86_400]).toEqual([NoticeKind.LIMIT_REACHED, 0]);
  expect(model.requests).toHaveLength(6);
  await app.skip(day);
  await app.rpc.regenerate({ sessionId });
  await model.next();
});

test.each(["address", "key", "tenant"])("new visitors share their %s's tokens", async (subject) => {
  const model = manualModel();
  const { app, create } = await startKeyed({ limits: { [subject]: { tokensPerDay: 10_000 } } }, { model });
  const { token } = await create("publishable", { tenantId: "t" });
  const as = (letter) => app.as({ ...visitor(token, letter), "x-forwarded-for": "203.0.113.1" });
  await as("a").sendMessage({ text: "hi" });
  await model.next();
  expect((await as("b").sendMessage({ text: "hi", wait: true })).turn.errorMessage).toMatch(/limit for today/);
});

test("new visitors are limited by address and by key, and known ones go on", async () => {
  const { app, token } = await startKeyed({ limits: { address: { visitorsPerHour: 1 }, key: { visitorsPerHour: 4 } } });
  const send = (letter, from) =>
    refusal(
      app.as({ ...visitor(token, letter), ...(from && { "x-forwarded-for": from }) }).sendMessage({ text: "hi" }),
    );
  const tooMany = /^ResourceExhausted: The assistant has too many new visitors/;
  expect(await send("a", "203.0.113.1")).toBe("not refused");
  expect(await send("b", "198.51.100.9, 203.0.113.1")).toMatch(tooMany);
  expect(await send("b", "2001:db8::1")).toBe("not refused");
  expect(await send("c", "2001:db8::2")).toMatch(tooMany);
  // With only a proxy's address known, visitors are not held to one address's limit.
  expect([await send("c"), await send("d")]).toEqual(["not refused", "not refused"]);
  expect(await send("e")).toMatch(tooMany);
  expect(await send("a", "203.0.113.1")).toBe("not refused");
});

test("a host gives `fetch` the address, and a second argument of its own is ignored", async () => {
  const { app, token } = await startKeyed({ limits: { address: { visitorsPerHour: 1 } } });
  let visitors = 0;
  async function statusOf(connection, headers = {}) {
    const request = new Request(`${app.url}/sidecall.v1.SessionService/SendMessage`, {
      method: "POST",
      headers: { ...visitor(token, `${visitors++}`), "content-type": "application/json", ...headers },
      body: '{"text": "hi"}',
    });
    return (await app.sidecall.fetch(request, connection)).status;
  }
  const forwarded = { "x-forwarded-for": "203.0.113.1" };
  expect(await statusOf({ address: "203.0.113.1" })).toBe(200);
  expect(await statusOf({ address: "::ffff:203.0.113.1" }, { "x-forwarded-for": "198.51.100.7" })).toBe(429);
  expect(await statusOf({ address: "10.0.0.1" }, forwarded)).toBe(429);
  expect(await statusOf({ address: "203.0.113.2" }, forwarded)).toBe(200);
  const others = [
    undefined,
    null,
    { params: {} },
    { address: { address: "203.0.113.1" } },
    { address: "/run/app.sock" },
  ];
  for (const other of others) expect(await statusOf(other, forwarded)).toBe(200);
});

test("what a user stores in a day is limited", async () => {
  const app = await startApp(agent, { limits: { user: { bytesPerDay: 5_000 } } });
  const { sessionId } = await app.ask("x".repeat(3_000));
  const upload = app.rpc.uploadAttachment({ sessionId, name: "a.txt", data: Buffer.alloc(3_000, "a") });
  expect(await refusal(upload)).toMatch(/^ResourceExhausted: Too much has been sent today/);
  await app.ask("x".repeat(3_000));
  expect(await refusal(app.ask("hi"))).toMatch(/^ResourceExhausted/);
});

test("a request that the provider refuses costs nothing, and a stopped one with a PDF costs a whole window", async () => {
  const model = manualModel();
  const app = await startApp({ model }, { limits: { user: { tokensPerDay: 150_000 } } });
  const file = { sessionKey: "key", name: "a.pdf", data: Buffer.from("%PDF-1.7\n") };
  const { attachment } = await app.rpc.uploadAttachment(file);
  const { sessionId } = await app.rpc.sendMessage({ sessionKey: "key", attachmentIds: [attachment.id] });
  (await model.next()).end({ type: "error", error: { statusCode: 401 } });
  await expect.poll(async () => (await app.session(sessionId)).run.state).toBe(RunState.FAILED);
  await app.rpc.regenerate({ sessionId });
  await model.next();
  expect((await app.rpc.regenerate({ sessionId, wait: true })).turn.errorMessage).toMatch(/limit for today/);
});
