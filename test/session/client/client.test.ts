import { Code } from "@connectrpc/connect";
import { defineTool } from "sidecall";
import { scriptedModel } from "sidecall/testing";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { holdTimers, stopClock } from "../../clock.js";
import { cartAdd, cartRead, gate, question, skipTime, startApp } from "../app.js";
import { finish, manualModel, recordingModel, resultsIn, text } from "../models.js";

const stateOf = (overlay) => overlay.getStore().getState();
const linesOf = ({ items }) => items.map((item) => item.text ?? `${item.name} ${item.status}`);
const methodOf = (request) => request.url.split("/").at(-1);

async function startReading(script = [{ call: cartRead }, "done"]) {
  const model = recordingModel(script);
  const app = await startApp({ model, tools: [cartRead, cartAdd, question], pageTools: true });
  return { app, model, overlay: app.overlay() };
}

/** A session whose call was made before the client came, and so must be claimed. */
async function startWaitingCall() {
  const { app } = await startReading();
  const { sessionId, turn } = await app.ask("go");
  const { callId } = turn.pendingCalls[0];
  // Let go of by its first client, it need not wait out that client's head start.
  for (const method of ["reserveToolCall", "releaseToolCall"])
    await app.rpc[method]({ sessionId, callId, claimId: "gone" });
  return { app, overlay: app.overlay({ sessionId }) };
}

/** The server gets the first request of each of these methods, but its reply never arrives. */
function loseFirstReplies(app, methods) {
  const pending = new Set(methods);
  app.intercept = (request, response, pass) => {
    if (pending.delete(methodOf(request))) response.writeHead = () => response.destroy();
    pass();
  };
  return pending;
}

test("three steps run their tool three times, on one stream", async () => {
  stopClock();
  const { app, overlay } = await startReading([...Array(3).fill({ call: cartRead }), "done"]);
  const methods = [];
  app.intercept = (request, _, pass) => pass(methods.push(methodOf(request)));
  const handler = vi.fn();
  overlay.tools.register(cartRead, handler);
  await overlay.send("go");
  expect(linesOf(await overlay.whenIdle())).toEqual(["go", ...Array(3).fill("cart.read succeeded"), "done"]);
  expect(handler).toHaveBeenCalledTimes(3);
  expect(methods.filter((method) => method === "Subscribe")).toHaveLength(1);
});

test.each([
  ["undefined", () => undefined, /^Done\. It returned nothing/],
  ["false", () => false, /^false$/],
  ["an empty string", () => "", /^""$/],
  ["a throw of a string", () => Promise.reject("no \ud83d"), /^Failed\. no \uFFFD$/],
  ["a throw of nothing", () => Promise.reject(), /^Failed\./],
  ["a throw of an object with no prototype", () => Promise.reject(Object.create(null)), /^Failed\./],
  ["5 MB", () => "x".repeat(5e6), /^Failed\. The tool ran, but .* over the limit of 262144/],
  ["a Map", () => ({ cart: new Map([["a", 1]]) }), /^Failed\. The tool ran, but .* holds a Map/],
  ["a Response", () => new Response("hi"), /^Failed\. The tool ran, but .* holds a Response/],
  [
    "only getters",
    () => Object.create(Object.defineProperty({}, "total", { get: () => 5 })),
    /^Failed\..*only getters/,
  ],
  ["a BigInt", () => 9007199254740993n, /^"9007199254740993"$/],
  ["deep nesting", () => JSON.parse("[".repeat(99) + "]".repeat(99)), /^Failed\. The tool ran, but .* 64 levels/],
])("a handler that gives %s settles its call", async (_, handler, read) => {
  const { model, overlay } = await startReading();
  overlay.tools.register(cartRead, handler);
  await overlay.send("go");
  expect((await overlay.whenIdle()).run).toBe("completed");
  expect(resultsIn(model.requests[1])[0]).toMatch(read);
});

test("lost replies and cut streams change nothing: one message, one run of the tool, one answer", async () => {
  stopClock();
  const { app, overlay, model } = await startReading([["ha ha ha", { call: cartAdd, input: { sku: "a" } }], "ha ha"]);
  const pending = loseFirstReplies(app, ["GetUser", "SendMessage", "Subscribe", "ClaimToolCall", "SubmitToolResult"]);
  const handler = vi.fn(() => {
    app.server.closeAllConnections();
    return { count: 1 };
  });
  overlay.tools.register(cartAdd, handler);
  await overlay.send("go");
  expect(linesOf(await overlay.whenIdle())).toEqual(["go", "ha ha ha", "cart.add succeeded", "ha ha"]);
  expect([pending.size, handler.mock.calls.length, model.requests.length]).toEqual([0, 1, 2]);
});

test("of two clients on one session, one runs the tool and both show it", async () => {
  const { app, overlay } = await startReading(({ text, step }) =>
    text === "go" && step === 0 ? { call: cartAdd, input: { sku: "a" } } : "ok",
  );
  await overlay.send("hello");
  const other = app.overlay({ sessionId: (await overlay.whenIdle()).sessionId });
  const ran = [];
  overlay.tools.register(cartAdd, () => ({ count: ran.push("sender") }));
  other.tools.register(cartAdd, () => ({ count: ran.push("other") }));
  other.connect();
  // The sender has a head start, which here does not run out however slow its claim is.
  const [headStart, claim] = [holdTimers(2_000), gate()];
  app.intercept = (request, _, pass) => (/Claim|Reserve/.test(methodOf(request)) ? claim.opened.then(pass) : pass());
  await overlay.send("go");
  await expect.poll(headStart.count).toBe(1);
  claim.open();
  const expected = ["hello", "ok", "go", "cart.add succeeded", "ok"];
  expect(linesOf(await overlay.whenIdle())).toEqual(expected);
  await expect.poll(() => linesOf(stateOf(other))).toEqual(expected);
  expect(ran).toEqual(["sender"]);
});

test("a tool that has become unavailable by the time of its call fails with the page's reason", async () => {
  let available = true;
  const { overlay } = await startReading(({ step }) => {
    available = false;
    return step === 0 ? { call: cartRead } : "done";
  });
  const handler = vi.fn();
  overlay.tools.register(cartRead, handler, { available: () => available, unavailableReason: "signed out" });
  await overlay.send("go");
  expect((await overlay.whenIdle()).items[1]).toMatchObject({
    status: "failed",
    reason: "cart.read did not run: signed out",
  });
  expect(handler).not.toHaveBeenCalled();
});

test("stop aborts the handler's signal", async () => {
  const { overlay } = await startReading();
  const started = gate();
  overlay.tools.register(cartRead, (_, { signal }) => new Promise(() => started.open(signal)));
  await overlay.send("go");
  const signal = await started.opened;
  await overlay.stop();
  expect(linesOf(await overlay.whenIdle())).toEqual(["go", "cart.read outcome-unknown"]);
  expect(signal.aborted).toBe(true);
});

test("a slow tool of the last conversation reports there, and nothing crosses into the new one", async () => {
  const { app, overlay } = await startReading(({ text, step }) =>
    text === "go" && step === 0 ? { call: cartRead } : `re ${text}`,
  );
  const [started, slow] = [gate(), gate()];
  overlay.tools.register(cartRead, () => slow.opened.then(started.open()));
  await overlay.send("go");
  await started.opened;
  await expect.poll(() => stateOf(overlay).sessionId).toBeDefined();
  const { sessionId } = stateOf(overlay);
  overlay.reset();
  await overlay.send("new");
  slow.open();
  await app.untilLines(sessionId, ["user: go", "cart.read succeeded", "assistant: re go"]);
  expect(linesOf(await overlay.whenIdle())).toEqual(["new", "re new"]);
});

test("a human tool is answered through submitResult", async () => {
  const { overlay } = await startReading([{ call: question }, "done"]);
  overlay.tools.register(question);
  await overlay.send("go");
  const { run, items } = await overlay.whenIdle();
  expect(run).toBe("waiting");
  await overlay.tools.submitResult(items[1].callId, { result: { size: 42 } });
  expect((await overlay.whenIdle()).items[1]).toMatchObject({ status: "succeeded", result: { size: 42 } });
});

test("a page's own tool is declared, and checked by its own schema before it runs", async () => {
  const { overlay, model } = await startReading([
    [
      { call: "zoom", input: { to: "no" } },
      { call: "zoom", input: { to: "2x" } },
    ],
    "done",
  ]);
  const handler = vi.fn(({ to }) => to);
  overlay.tools.register(
    { name: "zoom", description: "Zoom.", effect: "read-only", input: z.object({ to: z.string().regex(/x$/) }) },
    handler,
  );
  await overlay.send("go");
  await overlay.whenIdle();
  expect(resultsIn(model.requests[1])).toEqual([expect.stringMatching(/^Failed\. Invalid input/), '"2x"']);
  expect(handler).toHaveBeenCalledOnce();
});

test("unregistering never removes a newer registration, and the revision follows the manifest", async () => {
  const { tools } = (await startReading()).overlay;
  const [older, newer] = [() => 1, () => 2];
  const removeOlder = tools.register(cartRead, older);
  const revision = tools.revision();
  const removeNewer = tools.register(cartRead, newer);
  removeOlder();
  removeOlder();
  expect([tools.get("cart.read").handler, tools.revision()]).toEqual([newer, revision]);
  removeNewer();
  tools.register(defineTool({ name: "other", description: "" }), older);
  expect(tools.manifest()).toMatchObject({ revision: revision + 1, tools: [{ name: "other" }] });
});

test("a refused token is refreshed once, and a lasting refusal does not loop", async () => {
  const app = await startApp({ model: scriptedModel(["hi"]) });
  let token = "";
  const refreshing = app.overlay({
    headers({ refresh }) {
      if (refresh) token = "ann";
      return { authorization: token };
    },
  });
  await refreshing.send("go");
  expect(linesOf(await refreshing.whenIdle())).toEqual(["go", "hi"]);

  const headers = vi.fn(() => ({}));
  const refused = app.overlay({ headers });
  await expect(refused.send("go")).rejects.toMatchObject({ reason: "unauthenticated", code: Code.Unauthenticated });
  await refused.whenIdle();
  // The message, the question of who the user is, and the stream, each with one refresh.
  expect(headers.mock.calls.length).toBeLessThanOrEqual(6);
});

test("a message that fails stays in the outbox, and can be sent again", async () => {
  const app = await startApp({ model: scriptedModel(["hi"]) });
  let authorization = "";
  const overlay = app.overlay({ headers: () => ({ authorization }) });
  await expect(overlay.send("go")).rejects.toThrow();
  const { outbox } = await overlay.whenIdle();
  expect(outbox).toMatchObject([{ text: "go", error: "the request was not authenticated" }]);
  authorization = "ann";
  await overlay.resend(outbox[0].requestId);
  const state = await overlay.whenIdle();
  expect([linesOf(state), state.outbox]).toEqual([["go", "hi"], []]);
});

test("messages sent back to back land in one session, in order", async () => {
  const overlay = (await startApp({ model: scriptedModel([""]) })).overlay();
  await Promise.all(["1", "2", "3"].map(overlay.send));
  expect(linesOf(await overlay.whenIdle())).toEqual(["1", "2", "3"]);
});

test("another user on the same client sees nothing of the first, and can chat", async () => {
  const app = await startApp({ model: scriptedModel(({ text }) => `re ${text}`) });
  let authorization = "ann";
  const overlay = app.overlay({ headers: () => ({ authorization }) });
  await overlay.send("private");
  await overlay.whenIdle();
  authorization = "bob";
  // Whoever wrote this was looking at Ann's chat, so it goes as Bob's only if he says so.
  await expect(overlay.send("hello")).rejects.toMatchObject({ reason: "user-changed" });
  await expect.poll(() => stateOf(overlay)).toMatchObject({ items: [], outbox: [{ text: "hello", status: "failed" }] });
  expect((await app.as("bob").listSessions({})).sessions).toEqual([]);
  await overlay.resend(stateOf(overlay).outbox[0].requestId);
  expect(linesOf(await overlay.whenIdle())).toEqual(["hello", "re hello"]);
});

test("a session that was asked for by id and is missing is an error, not a new conversation", async () => {
  const overlay = (await startApp({ model: scriptedModel([""]) })).overlay({ sessionId: "gone" });
  overlay.connect();
  expect(await overlay.whenIdle()).toMatchObject({
    connection: "refused",
    error: "session_id names no session of yours",
  });
});

test("behind a proxy that buffers streams, polling takes over", async () => {
  const app = await startApp({ model: scriptedModel(["one two three"], { delayMs: 5 }) });
  app.intercept = (request, _, pass) => (methodOf(request) === "Subscribe" ? skipTime(4_000) : pass());
  const overlay = app.overlay();
  await overlay.send("go");
  expect(linesOf(await overlay.whenIdle())).toEqual(["go", "one two three"]);
});

test("a burst of deltas is published once, and leaves the other items as they were", async () => {
  const model = manualModel();
  const overlay = (await startApp({ model })).overlay();
  await overlay.send("go");
  const request = await model.next();
  request.write(text("a"));
  await expect.poll(() => linesOf(stateOf(overlay))).toEqual(["go", "a"]);
  const [first] = stateOf(overlay).items;
  const listener = vi.fn();
  overlay.getStore().subscribe(listener);
  request.end(...Array(5_000).fill(text("b")), finish());
  const { items } = await overlay.whenIdle();
  expect(items[1].text).toHaveLength(5_001);
  expect(items[0]).toBe(first);
  expect(listener.mock.calls.length).toBeLessThan(4);
});

/** A proxy answers the first requests of a method by itself. Gives how many of those are still to come. */
function failFirst(app, method, status, times = 1) {
  let left = times;
  app.intercept = (request, response, pass) => {
    if (methodOf(request) !== method || left === 0) return pass();
    left--;
    response.writeHead(status).end();
  };
  return () => left;
}

test("a message that is being retried at sign-out never goes as the next user", async () => {
  const model = recordingModel(["ok"]);
  const app = await startApp({ model });
  let authorization = "ann";
  const overlay = app.overlay({ headers: () => ({ authorization }) });
  // Each of Ann's tries fails, so her message is still being retried however soon the next try comes.
  let tries = 0;
  app.intercept = ({ url, headers }, response, pass) => {
    if (!url.endsWith("/SendMessage") || headers.authorization !== "ann") return pass();
    tries++;
    response.writeHead(503).end();
  };
  const sent = Promise.allSettled([overlay.send("ann's"), overlay.send("also ann's")]);
  await expect.poll(() => tries).toBeGreaterThan(0);
  overlay.reset();
  authorization = "bob";
  await overlay.send("bob's");
  expect((await sent).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  expect(await overlay.whenIdle()).toMatchObject({ outbox: [], error: undefined });
  expect(model.requests.map(({ prompt }) => prompt[0].content[0].text)).toEqual(["bob's"]);
  const { sessions } = await app.as("bob").listSessions({});
  expect(sessions.map(({ title }) => title)).toEqual(["bob's"]);
  expect(linesOf(overlay.getStore().getState())).toEqual(["bob's", "ok"]);
});

test.each([
  ["SubmitToolResult", 403],
  ["SubmitToolResult", 404],
  ["ClaimToolCall", 404],
  ["Subscribe", 404],
])("a proxy that answers %s with %i for a moment loses nothing", async (method, status) => {
  stopClock();
  const { app, overlay } = await startWaitingCall();
  const left = failFirst(app, method, status);
  overlay.tools.register(cartRead, () => 1);
  overlay.connect();
  expect([linesOf(await overlay.whenIdle()), left()]).toEqual([["go", "cart.read succeeded", "done"], 0]);
});

test.each(["ClaimToolCall", "SubmitToolResult"])(
  "%s goes through once the user has signed in again",
  async (method) => {
    const { app, overlay } = await startWaitingCall();
    failFirst(app, method, 401, Infinity);
    const handler = vi.fn();
    overlay.tools.register(cartRead, handler);
    overlay.connect();
    await expect.poll(() => stateOf(overlay).error).toBeDefined();
    failFirst(app, method, 401, 0);
    await overlay.tools.syncManifest();
    expect(linesOf(await overlay.whenIdle())).toEqual(["go", "cart.read succeeded", "done"]);
    expect(handler).toHaveBeenCalledOnce();
  },
);

test("a first message that was stored but never confirmed is not answered twice", async () => {
  const model = recordingModel([""]);
  const app = await startApp({ model });
  const overlay = app.overlay();
  app.intercept = (_, response, pass) => {
    const { writeHead } = response;
    response.writeHead = () => writeHead.call(response, 403);
    pass();
  };
  await expect(overlay.send("one")).rejects.toThrow();
  const [{ requestId }] = (await overlay.whenIdle()).outbox;
  app.intercept = (_request, _response, pass) => pass();
  await Promise.all([overlay.send("two"), overlay.resend(requestId)]);
  expect(linesOf(await overlay.whenIdle())).toEqual(["one", "two"]);
  expect(model.requests).toHaveLength(2);
});

test("a bad manifest does not cost a good result", async () => {
  const { overlay } = await startReading();
  overlay.tools.register(cartRead, () => void overlay.tools.register({ name: "no good", description: "" }, () => {}));
  await overlay.send("go");
  expect(linesOf(await overlay.whenIdle())).toEqual(["go", "cart.read succeeded", "done"]);
});

test("a client that nothing watches lets go of its connection while the run waits for a person", async () => {
  stopClock();
  const { app, overlay } = await startReading([{ call: question }]);
  const streams = new Set();
  app.intercept = (request, response, pass) => {
    if (methodOf(request) === "Subscribe") streams.add(response.on("close", () => streams.delete(response)));
    pass();
  };
  overlay.tools.register(question);
  await overlay.send("go");
  const { sessionId } = await overlay.whenIdle();
  expect(linesOf(await app.overlay({ sessionId }).whenIdle())).toEqual(["go", "ask requested"]);
  await expect.poll(() => streams.size).toBe(0);
});

test("a wrong prefix is named as the likely cause", async () => {
  const { app } = await startReading();
  await expect(app.overlay({ basePrefix: `${app.url}/wrong` }).send("go")).rejects.toThrow(
    /no assistant at .*\/wrong .* Check basePrefix/,
  );
});

test("an answer that comes second rejects, but is not shown as an error", async () => {
  const { overlay } = await startReading([{ call: question }, "done"]);
  overlay.tools.register(question);
  await overlay.send("go");
  const { callId } = (await overlay.whenIdle()).items[1];
  await overlay.tools.submitResult(callId, { result: 1 });
  await expect(overlay.tools.submitResult(callId, { denied: true })).rejects.toThrow(/already settled/);
  expect(stateOf(overlay).error).toBeUndefined();
});
