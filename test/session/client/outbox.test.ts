// The outbox, through outages, limits, refusals and changes of user.
import { createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-web";
import { ChatError, createChatOverlay } from "sidecall/client";
import { createChatOverlay as createLight } from "sidecall/light";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { webTransport } from "../../web-transport.js";
import { cartRead, gate, list, skipTime, startApp } from "../app.js";
import { manualModel } from "../models.js";

const stateOf = (overlay) => overlay.getStore().getState();
const outboxOf = (overlay) => stateOf(overlay).outbox.map(({ text, status }) => `${text} ${status}`);
const isInput = (text) => text !== "OK";
const textsOf = ({ items }) => items.map((item) => item.text ?? item.name).filter(isInput);
const terse = { model: scriptedModel(() => "OK") };
const reasonOf = (command) =>
  command.then(
    () => "sent",
    (error) => error.reason,
  );

/** A connected client whose line the test can cut. Its pauses between tries are short. */
async function startChat(agent = terse, options = {}) {
  const app = await startApp(agent, options);
  const real = setTimeout;
  const spy = vi.spyOn(globalThis, "setTimeout");
  spy.mockImplementation((run, ms, ...more) => real(run, line.isDown && ms > 100 && ms <= 10_000 ? 20 : ms, ...more));
  onTestFinished(() => spy.mockRestore());
  const line = { isDown: false, user: "ann", requests: [] };
  app.intercept = (request, response, pass) => {
    if (line.isDown) return response.destroy();
    line.requests.push(request.url.split("/").at(-1));
    pass();
  };
  const overlay = app.overlay({ headers: () => ({ authorization: line.user }), widgets: [list] });
  overlay.connect();
  await expect.poll(() => line.requests).toContain("GetUser");
  await overlay.listThreads();
  const stored = async (user = "ann") => {
    const { sessions } = await app.as(user).listSessions({});
    const read = ({ id }) => app.as(user).getSession({ sessionId: id });
    const all = await Promise.all(sessions.map(read));
    return all
      .map(({ session }) =>
        session.items.map(({ content }) => content.value.text ?? content.value.name).filter(isInput),
      )
      .sort();
  };
  return { app, overlay, line, stored };
}

test("messages written during an outage reject, keep their order, and begin one session when it ends", async () => {
  const { overlay, line, stored } = await startChat();
  line.isDown = true;
  for (const text of ["one", "two", "three"]) expect(await reasonOf(overlay.send(text))).toBe("unreachable");
  await expect.poll(() => outboxOf(overlay)).toEqual(["one waiting", "two waiting", "three waiting"]);
  line.isDown = false;
  await expect.poll(stored).toEqual([["one", "two", "three"]]);
  await expect.poll(() => stateOf(overlay)).toMatchObject({ outbox: [] });
  expect(textsOf(stateOf(overlay))).toEqual(["one", "two", "three"]);
});

test("unsent messages and actions still go to their own conversation after another is opened", async () => {
  const model = scriptedModel(({ text, step }) =>
    text === "show" && step === 0 ? { widget: list, props: { title: "" } } : "",
  );
  const { overlay, line, stored } = await startChat({ model, widgets: [list] });
  await overlay.send("show");
  const { items, sessionId } = await overlay.whenIdle();
  line.isDown = true;
  await Promise.allSettled([overlay.sendAction(items[1].id, "pick", { sku: "a" }), overlay.send("old")]);
  overlay.newConversation();
  await reasonOf(overlay.send("new"));
  await overlay.openThread(sessionId);
  expect(stateOf(overlay).outbox).toMatchObject([{ action: { name: "pick", payload: { sku: "a" } } }, { text: "old" }]);
  line.isDown = false;
  await expect.poll(stored).toEqual([["new"], ["show", "List", "pick", "old"]]);
});

test("reset discards what is unsent, and the draft", async () => {
  const { overlay, line, stored } = await startChat();
  line.isDown = true;
  await reasonOf(overlay.send("unsent"));
  overlay.setDraft("typed");
  overlay.reset();
  line.isDown = false;
  await overlay.send("next");
  expect([await stored(), (await overlay.whenIdle()).draft]).toEqual([[["next"]], ""]);
});

test("a refused message steps aside with its text, and shows in the next new conversation if it began none", async () => {
  const guards = [({ text }) => (text === "rude" ? { block: "Please be kind." } : undefined)];
  const { overlay, stored } = await startChat(terse, { guards });
  expect(await reasonOf(overlay.send("rude"))).toBe("blocked");
  overlay.newConversation();
  expect(stateOf(overlay).outbox).toMatchObject([{ text: "rude", status: "failed", error: "Please be kind." }]);
  expect(await Promise.all(["rude", "kind"].map((text) => reasonOf(overlay.send(text))))).toEqual(["blocked", "sent"]);
  expect(await stored()).toEqual([["kind"]]);
});

test("a rate limit pauses the queue, says until when, and loses no order", async () => {
  const { overlay, line, stored } = await startChat(terse, { limits: { user: { messagesPerMinute: 1 } } });
  // To the start of a minute, so that the limit's window does not end between two messages.
  skipTime(60_000 - (Date.now() % 60_000));
  await overlay.send("one");
  expect(await reasonOf(overlay.send("two"))).toBe("rate-limited");
  expect(await reasonOf(overlay.send("three"))).toBe("rate-limited");
  const paused = { status: "waiting", cause: { kind: "rate-limited", retryTime: expect.any(Number) } };
  await expect.poll(() => stateOf(overlay).outbox).toMatchObject([paused, paused]);
  expect(line.requests.filter((name) => name === "SendMessage")).toHaveLength(2);
  skipTime(61_000);
  overlay.connect();
  await expect.poll(() => outboxOf(overlay)).toEqual(["three waiting"]);
  await expect.poll(() => stateOf(overlay).outbox[0].cause.retryTime).toBeGreaterThan(Date.now());
  skipTime(61_000);
  overlay.connect();
  await expect.poll(() => outboxOf(overlay)).toEqual([]);
  expect(await stored()).toEqual([["one", "two", "three"]]);
});

test("a message that has waited ten minutes goes only by resend", async () => {
  const { overlay, line, stored } = await startChat();
  line.isDown = true;
  await reasonOf(overlay.send("old"));
  skipTime(600_000);
  await expect.poll(() => stateOf(overlay).outbox).toMatchObject([{ status: "failed", cause: { kind: "expired" } }]);
  line.isDown = false;
  await overlay.send("new");
  await overlay.resend(stateOf(overlay).outbox[0].requestId);
  expect(await stored()).toEqual([["new", "old"]]);
});

test("a message that waits through a change of user is neither sent as the next nor shown, and goes when its author is back", async () => {
  const { overlay, line, stored } = await startChat();
  line.isDown = true;
  await reasonOf(overlay.send("private"));
  const { userKey } = stateOf(overlay);
  Object.assign(line, { user: "bob", isDown: false });
  await expect.poll(() => stateOf(overlay).userKey).not.toBe(userKey);
  await overlay.send("hello");
  expect([textsOf(await overlay.whenIdle()), outboxOf(overlay), await stored("bob")]).toEqual([
    ["hello"],
    [],
    [["hello"]],
  ]);
  line.user = "ann";
  overlay.connect();
  await expect.poll(stored).toEqual([["private"]]);
});

test("a first message whose every request is cut does not go as the user who signs in meanwhile", async () => {
  const app = await startApp(terse);
  let [authorization, cuts] = ["ann", 0];
  app.intercept = ({ url, headers }, response, pass) => {
    if (cuts >= 2 || url.endsWith("/Subscribe") || headers.authorization === "bob") return pass();
    if (++cuts === 2) authorization = "bob";
    response.destroy();
  };
  const overlay = app.overlay({ headers: () => ({ authorization }) });
  expect(await reasonOf(overlay.send("private"))).toBe("user-changed");
  await expect.poll(() => stateOf(overlay).outbox).toEqual([]);
  expect((await app.as("bob").listSessions({})).sessions).toEqual([]);
});

test("a page of older items that an edit overtakes brings back nothing that the edit removed", async () => {
  const app = await startApp({
    model: scriptedModel(({ text }) => Array(text === "long" ? 55 : 1).fill(`re ${text}`)),
  });
  const { sessionId } = await app.ask("0");
  for (const text of ["1", "long"]) await app.ask(text, { sessionId });
  const answered = gate();
  const holdingPage = (next) => async (request) => {
    const response = await next(request);
    if (request.method.name === "ListItems") await new Promise(answered.open);
    return response;
  };
  const overlay = app.overlay({
    sessionId,
    transport: webTransport({ baseUrl: app.url, interceptors: [holdingPage] }),
  });
  overlay.connect();
  await overlay.whenIdle();
  const loading = overlay.loadOlder();
  const deliver = await answered.opened;
  await app.ask("edited", { sessionId, replacesItemId: 3 });
  await expect.poll(() => textsOf(stateOf(overlay))).toEqual(["edited", "re edited"]);
  deliver();
  await loading;
  expect(textsOf(await overlay.whenIdle())).toEqual(["0", "re 0", "edited", "re edited"]);
});

test("a token that is slow to come is not taken for a proxy that buffers", async () => {
  const app = await startApp(terse);
  const { sessionId } = await app.ask("one");
  const [token, methods] = [gate(), []];
  app.intercept = ({ url }, _, pass) => pass(methods.push(url.split("/").at(-1)));
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const overlay = app.overlay({ sessionId, headers: () => token.opened });
  overlay.connect();
  vi.advanceTimersByTime(6_000);
  token.open({ authorization: "ann" });
  await overlay.whenIdle();
  expect(methods.sort()).toEqual(["GetUser", "Subscribe"]);
});

test("after one stream was slow to begin, a quiet conversation goes back to streaming", async () => {
  const app = await startApp(terse);
  const { sessionId } = await app.ask("one");
  const methods = [];
  app.intercept = ({ url }, _, pass) => {
    const method = url.split("/").at(-1);
    if (method !== "GetUser" && methods.push(method) === 1) return skipTime(4_000);
    pass();
  };
  const overlay = app.overlay({ sessionId });
  overlay.connect();
  await expect.poll(() => methods).toEqual(["Subscribe", "Poll", "Poll"]);
  skipTime(30_000);
  await app.rpc.renameSession({ sessionId, title: "news" });
  await expect.poll(() => methods.at(-1)).toBe("Subscribe");
});

test.for([
  ["Connect", (baseUrl) => createChatOverlay({ basePrefix: baseUrl, headers: () => ({ authorization: "ann" }) })],
  ["the light stub", (baseUrl) => createLight({ basePrefix: baseUrl, headers: () => ({ authorization: "ann" }) })],
  ...[createConnectTransport, createGrpcWebTransport].map((create) => [
    create.name,
    (baseUrl) => {
      const signIn = (next) => (request) => next(request.header.set("authorization", "ann") ?? request);
      return createChatOverlay({ transport: create({ baseUrl, interceptors: [signIn] }) });
    },
  ]),
])("over %s, a tool runs and a refusal is a ChatError with the server's reason", async ([, create]) => {
  const guards = [({ text }) => (text === "rude" ? { block: "No." } : undefined)];
  const app = await startApp({ model: scriptedModel([{ call: cartRead }, "done"]), tools: [cartRead] }, { guards });
  const overlay = create(app.url);
  onTestFinished(overlay.dispose);
  overlay.tools.register(cartRead, () => 1);
  const error = await overlay.send("rude").catch((error) => error);
  expect([error instanceof ChatError, error.reason, error.code, error.message]).toEqual([true, "blocked", 3, "No."]);
  await overlay.send("go");
  expect(textsOf(await overlay.whenIdle())).toEqual(["go", "cart.read", "done"]);
});

test("a full queue holds later messages back in order", async () => {
  const model = manualModel();
  const { overlay, stored } = await startChat({ model }, { limits: { user: { messagesPerMinute: 100 } } });
  const texts = Array.from({ length: 23 }, (_, index) => `${index}`);
  const sent = texts.map((text) => overlay.send(text));
  await Promise.all(sent.slice(0, 21));
  (await model.next()).end(
    { type: "text-delta", id: "1", delta: "OK" },
    { type: "finish", finishReason: { unified: "stop" } },
  );
  await Promise.all(sent);
  expect(await stored()).toEqual([texts]);
});
