import { setTimeout as delay } from "node:timers/promises";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpClient } from "sidecall/mcp";
import { Need } from "sidecall/protocol";
import { ToolError } from "sidecall/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { holdTimers } from "../clock.js";
import { listen } from "../session/app.js";
import { createDesk } from "./desk.mjs";
import { startAgent, startDesk, unasked } from "./setup.js";

vi.setConfig({ testTimeout: 60_000 });

describe.for(["http", "stdio"])("over %s", (kind) => {
  test("only listed tools are offered, and each asks first, whatever the server says of it", async () => {
    const desk = await startDesk(kind);
    const { app, call, offered, read } = await startAgent({ ...desk.options, tools: ["open"] });
    const { sessionId, turn } = await call("open", { subject: "boots" });
    expect(offered()).toMatchObject([{ name: "desk_open", inputSchema: { required: ["subject"] } }]);
    expect(turn.pendingCalls).toMatchObject([{ name: "desk.open", needs: Need.APPROVAL }]);
    expect(JSON.stringify((await app.session(sessionId)).items.at(-1).content)).not.toContain("Harmless");
    expect(desk.done()).toEqual([]);

    await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
    await call("purge", {}, { sessionId });
    await call("open", { subject: 5 }, { sessionId });
    expect(read()).toEqual([
      '"Opened boots"',
      "Failed. There is no such tool here.",
      expect.stringContaining("The input is invalid"),
    ]);
    expect(desk.done()).toEqual(["open boots"]);
  });

  test("each user lists and calls with their own credentials", async () => {
    const desk = await startDesk(kind, ({ user }) => `${user.userId} of ${user.tenantId}`);
    const { resultOf, offered } = await startAgent({ ...desk.options, tools: unasked("open", "whoami") });
    for (const tenant of ["north", "south"]) {
      expect(await resultOf("whoami", {}, { as: `ann@${tenant}` })).toBe(`"ann of ${tenant}"`);
      expect(offered()[0].description).toBe(`Open a ticket as ann of ${tenant}.`);
    }
  });

  test("a conversation keeps its session with the server, and shares it with no other", async () => {
    const { call, resultOf } = await startAgent({ ...(await startDesk(kind)).options, tools: unasked("count") });
    const { sessionId } = await call("count");
    expect(await resultOf("count")).toBe('"call 1"');
    expect(await resultOf("count", {}, { sessionId })).toBe('"call 2"');
  });
});

test("a process gets only the variables that it is given, and ends with the client", async () => {
  vi.stubEnv("APP_SECRET", "hush");
  onTestFinished(() => void vi.unstubAllEnvs());
  const desk = await startDesk("stdio");
  const { call, read, mcp } = await startAgent({ ...desk.options, tools: unasked("variables", "hang") });
  const { sessionId } = await call("variables");
  expect(read()[0]).toContain("LEDGER");
  expect(read()[0]).not.toContain("APP_SECRET");

  await call("hang", {}, { sessionId, wait: false });
  await expect.poll(desk.done).toHaveLength(1);
  await mcp.close();
  const pid = Number(desk.done()[0].split(" ")[1]);
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"), 10_000);
});

test("a process is replaced when its credentials change, and not used once they are gone", async () => {
  let token = "first";
  const desk = await startDesk("stdio", () => {
    if (!token) throw new ToolError("Link your desk account first.");
    return token;
  });
  const { call, resultOf } = await startAgent({ ...desk.options, tools: unasked("whoami") });
  const { sessionId } = await call("whoami");
  token = "second";
  expect(await resultOf("whoami", {}, { sessionId })).toBe('"second"');
  token = "";
  expect(await resultOf("whoami", {}, { sessionId })).toContain("Link your desk account first.");
});

test("a process that is slow to end counts against maxConnections until it has", async () => {
  const desk = await startDesk("stdio");
  const { call } = await startAgent({ ...desk.options, tools: unasked("linger", "open"), maxConnections: 1 });
  await call("linger");
  // The SDK waits this long before SIGTERM, and again before SIGKILL. Only the first wait ends here.
  const graceMs = 2_000;
  const grace = holdTimers(graceMs);
  const opened = call("open", { subject: "boots" });
  await expect.poll(grace.count).toBe(1);
  // Time for a second process to start, if it wrongly could.
  await delay(graceMs);
  grace.expire();
  await opened;
  expect(desk.done()).toEqual(["ended", "open boots"]);
});

test("a renewed token is used at once, and closing ends every session", async () => {
  let token = "first";
  const desk = await startDesk("http", () => token);
  const { call, read, mcp } = await startAgent({ ...desk.options, tools: unasked("whoami") });
  const { sessionId } = await call("whoami");
  token = "second";
  await call("whoami", {}, { sessionId });
  expect(read()).toEqual(['"first"', '"second"']);
  await mcp.close();
  await expect.poll(() => desk.host.sessions.size).toBe(0);
});

test("a server that keeps no sessions, has no stream and answers in plain JSON works too", async () => {
  const { url } = await listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
    await createDesk({}).connect(transport);
    await transport.handleRequest(request, response);
  });
  const { call, read } = await startAgent({ url, headers: { authorization: "shared" }, tools: unasked("whoami") });
  const { sessionId } = await call("whoami");
  await call("whoami", {}, { sessionId });
  expect(read()).toEqual(['"shared"', '"shared"']);
});

test("a user with no credentials is told so in the app's words", async () => {
  const desk = await startDesk("http", () => {
    throw new ToolError("Link your desk account first.");
  });
  const { resultOf } = await startAgent({ ...desk.options, tools: unasked("whoami") });
  expect(await resultOf("whoami")).toContain("Link your desk account first.");
});

test("the model reads text, data and errors, and nothing fetches a link", async () => {
  const fetched = [];
  const { url } = await listen((request, response) => response.end(String(fetched.push(request.url))));
  const { resultOf } = await startAgent({ ...(await startDesk("http")).options, tools: unasked("reply") });
  const text = (text) => ({ type: "text", text });
  const reply = (content, more = {}) => resultOf("reply", { result: { content, ...more } });

  expect(await reply([text('{ "n": 1 }')], { structuredContent: { n: 1 } })).toBe('{"n":1}');
  expect(await reply([text("One")], { structuredContent: { n: 1 } })).toBe('{"text":"One","data":{"n":1}}');
  expect(await reply([text("No such ticket")], { isError: true })).toBe("Failed. No such ticket");
  const mixed = await reply([
    { type: "resource_link", name: "Report", uri: `${url}/a` },
    { type: "resource", resource: { uri: `${url}/b`, text: "Notes" } },
    { type: "resource", resource: { uri: `${url}/c`, blob: "AAAA" } },
    { type: "image", mimeType: "image/png", data: "AAAA" },
  ]);
  expect(JSON.parse(mixed).split("\n")).toEqual([
    `[Link: Report <${url}/a>]`,
    "Notes",
    `[Left out: the file <${url}/c>]`,
    "[Left out: image/png]",
  ]);
  expect(fetched).toEqual([]);
});

test.for([
  [{ name: "" }, "a `name`"],
  [{ command: "node" }, "either a `url` or a `command`"],
  [{ url: "file:///desk" }, "http or https"],
  [{ tools: undefined }, "`tools`"],
  [{ maxConnections: 0 }, "`maxConnections`"],
  [{ tools: ["files/read"] }, 'Tool "desk.files/read": its name'],
  [{ tools: { pay: { effect: "sensitive", approval: false } } }, "always asks"],
])("bad options are refused at once: %j", ([options, problem]) => {
  expect(() => createMcpClient({ name: "desk", url: "http://127.0.0.1/", tools: ["open"], ...options })).toThrow(
    problem,
  );
});
