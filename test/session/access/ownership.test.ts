import { request as httpRequest } from "node:http";
import { gzipSync } from "node:zlib";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ErrorDetailSchema, ErrorReason, SessionService } from "sidecall/protocol";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { cartRead, refusal, startApp } from "../app.js";
import { startKeyed, visitor } from "../keyed.js";

const agent = { model: scriptedModel([{ call: cartRead }, "done"]), tools: [cartRead] };

function post(app, method, body, headers = {}) {
  const all = { authorization: "ann", "content-type": "application/json", ...headers };
  return fetch(`${app.url}/sidecall.v1.SessionService/${method}`, { method: "POST", headers: all, body });
}

function invoke(rpc, { localName, methodKind }, request) {
  const result = rpc[localName](request);
  return refusal(methodKind === "unary" ? result : result[Symbol.asyncIterator]().next());
}

const ofSessions = SessionService.methods.filter(({ input }) => input.field.sessionId);

test("each method answers for someone else's session exactly as for a missing one, and refuses a stranger", async () => {
  const { app, token: key, create } = await startKeyed({ agents: { test: agent, other: agent } });
  const keyFor = async (more) => (await create("publishable", more)).token;
  const owner = app.as(visitor(key, "a"));
  const others = [
    visitor(key, "b"),
    visitor(await keyFor({ tenantId: "elsewhere" }), "a"),
    visitor(await keyFor({ agents: ["other"] }), "a"),
    { authorization: `Bearer ${(await create("secret")).token}`, "sidecall-user": "bob" },
  ].map(app.as);
  const { sessionId, turn, cursor } = await owner.sendMessage({ text: "go", wait: true });
  const { callId } = turn.pendingCalls[0];
  const request = { sessionId, callId, text: "hi", claimId: "x", approved: true, manifest: {} };

  for (const method of ofSessions) {
    const missing = await invoke(owner, method, { ...request, sessionId: "0".repeat(32) });
    expect(missing, method.name).toMatch(/^NotFound/);
    for (const other of others) expect(await invoke(other, method, request), method.name).toBe(missing);
  }
  for (const method of SessionService.methods) {
    expect(await invoke(app.as({}), method, request), method.name).toMatch(/^Unauthenticated/);
  }
  expect(SessionService.methods.filter((method) => !ofSessions.includes(method))).toEqual([
    SessionService.method.getUser,
    SessionService.method.listMemories,
    SessionService.method.listSessions,
    SessionService.method.pollSessions,
  ]);
  for (const other of others) expect(await other.pollSessions({})).toMatchObject({ version: "", unread: [] });
  for (const other of others) expect((await other.listSessions({})).sessions).toEqual([]);
  expect((await owner.getSession({ sessionId })).session.cursor).toBe(cursor);
});

test("each method that takes a user's tag refuses another user's, and stores nothing", async () => {
  const app = await startApp(agent);
  const tags = await Promise.all(["ann", "ann#admin", "bob", "ann@other"].map((token) => app.as(token).getUser({})));
  expect(tags.map(({ userTag }) => userTag === tags[0].userTag)).toEqual([true, true, false, false]);
  const { getUser, post: posting, updateWidget, settleCall, reportProgress, ...tagged } = SessionService.method;
  for (const { localName, methodKind } of Object.values(tagged)) {
    const result = app.as("bob")[localName]({ text: "hi", userTag: tags[0].userTag });
    const error = await (methodKind === "unary" ? result : result[Symbol.asyncIterator]().next()).catch((e) => e);
    expect(error.findDetails(ErrorDetailSchema), localName).toMatchObject([{ reason: ErrorReason.USER_CHANGED }]);
  }
  expect((await app.as("bob").listSessions({ userTag: tags[2].userTag })).sessions).toEqual([]);
});

test("the same request id gives each user a session of their own", async () => {
  const app = await startApp(agent);
  const sent = await Promise.all(
    ["ann", "bob", "ann@other"].map((token) => app.as(token).sendMessage({ text: "hi", requestId: "1" })),
  );
  expect(new Set(sent.map(({ sessionId }) => sessionId)).size).toBe(3);
});

test("a stranger is refused before their body is read", async () => {
  const app = await startApp(agent);
  const headers = { "content-type": "application/json", "content-length": 1e9 };
  const request = httpRequest(`${app.url}/sidecall.v1.SessionService/SendMessage`, { method: "POST", headers });
  const status = await new Promise((resolve) =>
    request.on("response", (response) => resolve(response.statusCode)).flushHeaders(),
  );
  request.destroy();
  expect(status).toBe(401);
});

test("a body that inflates past the limit is refused", async () => {
  const response = await post(await startApp(agent), "SendMessage", gzipSync(" ".repeat(50e6)), {
    "content-encoding": "gzip",
  });
  expect(await response.json()).toMatchObject({
    code: "resource_exhausted",
    message: expect.stringContaining("2097152"),
  });
});

test.each(["text/plain", "application/x-www-form-urlencoded", "multipart/form-data"])(
  "a cross-site form's %s is refused",
  async (type) => {
    const response = await post(await startApp(agent), "SendMessage", '{"text":"hi"}', { "content-type": type });
    expect([response.status, (await response.json()).message]).toEqual([
      415,
      expect.stringContaining("application/json"),
    ]);
    expect(response.headers.has("access-control-allow-origin")).toBe(false);
  },
);

test.each([
  ["throws", () => Promise.reject(new Error("secret"))],
  ["gives no user id", () => ({ userId: undefined })],
])("an authenticate that %s lets nobody in", async (_, authenticate) => {
  const app = await startApp(agent, { authenticate });
  expect(await refusal(app.ask("hi"))).toMatch(/^Internal: internal error \w+; the server's log has the cause$/);
  expect(app.logged).toHaveLength(1);
});

test("an error from the app's own services does not reach the caller", async () => {
  const app = await startApp({
    ...agent,
    tools: () => Promise.reject(new ConnectError("10.1.2.3 is down", Code.NotFound)),
  });
  expect(await refusal(app.ask("hi", { manifest: {} }))).toMatch(/^Internal: internal error/);
});

test("bad input is refused with the field's name, and changes nothing", async () => {
  const app = await startApp(agent);
  const { sessionId, turn, cursor } = await app.ask("go");
  const { callId } = turn.pendingCalls[0];
  const cases = [
    ["SendMessage", { sessionId, text: " \n" }, "text is required"],
    ["SendMessage", { sessionId, text: "é".repeat(70_000) }, "text is 140000 bytes, over the limit of 131072"],
    ["SendMessage", { sessionId, text: "\ud83d" }, "text"],
    ["SendMessage", { sessionId, text: 5 }, "text"],
    ["SendMessage", { sessionId, text: "hi", requestId: "a\0" }, "request_id must be"],
    ["SendMessage", { sessionId, text: "hi", manifest: { tools: Array(257).fill({ name: "t" }) } }, "limit of 256"],
    ["SendMessage", { text: "hi", agent: "__proto__" }, 'agent "__proto__" does not exist'],
    ["SubmitToolResult", { callId, text: "x" }, "session_id is required"],
    ["SubmitToolResult", { sessionId, text: "x" }, "call_id is required"],
    ["SubmitToolResult", { sessionId, callId: "nope", text: "x" }, 'call_id "nope" names no call'],
    ["SubmitToolResult", { sessionId, callId: callId.replace(/\d+$/, "1"), text: "x" }, "names no call"],
    ["SubmitToolResult", { sessionId, callId }, "one of text, json"],
    ["SubmitToolResult", { sessionId, callId, denied: false }, "denied must be true"],
    ["SubmitToolResult", { sessionId, callId, json: "{" }, "json is not JSON"],
    ["SubmitToolResult", { sessionId, callId, json: "[".repeat(1000) + "]".repeat(1000) }, "limit of 64 levels"],
    ["SubmitToolResult", { sessionId, callId, text: "x".repeat(300_000) }, "limit of 262144"],
    ["ClaimToolCall", { sessionId, callId }, "claim_id is required"],
    ["DecideApproval", { sessionId, callId, approved: true }, "is not awaiting approval"],
    ["UpdateManifest", { sessionId }, "manifest is required"],
    ["ListItems", { sessionId, pageToken: "x" }, "page_token"],
  ];
  for (const [method, body, problem] of cases) {
    const response = await post(app, method, JSON.stringify(body));
    expect([response.status, (await response.json()).message]).toEqual([400, expect.stringContaining(problem)]);
  }
  expect((await app.session(sessionId)).cursor).toBe(cursor);
});

test("the fetch handler serves commands and streams under a prefix", async () => {
  const app = await startApp({ model: scriptedModel(["one two"], { delayMs: 5 }) }, { prefix: "assistant/" });
  const fetch = (url, init) => app.sidecall.fetch(new Request(url, init));
  const rpc = createClient(SessionService, createConnectTransport({ baseUrl: "http://app.test/assistant", fetch }));
  const options = { headers: { authorization: "ann" }, signal: AbortSignal.timeout(10_000) };
  const { sessionId, turn } = await rpc.sendMessage({ text: "hi", wait: true }, options);
  expect(turn.text).toBe("one two");
  const { value } = await rpc.subscribe({ sessionId }, options)[Symbol.asyncIterator]().next();
  expect(value.snapshot.items).toHaveLength(2);
  expect((await fetch("http://app.test/sidecall.v1.SessionService/GetSession", { method: "POST" })).status).toBe(404);
});
