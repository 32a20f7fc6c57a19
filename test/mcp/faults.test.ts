import { RunState } from "sidecall/protocol";
import { describe, expect, test, vi } from "vitest";
import { holdTimers, stopClock } from "../clock.js";
import { skipTime } from "../session/app.js";
import { startAgent, startDesk, unasked } from "./setup.js";

vi.setConfig({ testTimeout: 60_000 });

/** The length of a deadline that the test ends by itself. */
const heldMs = 77_000;
const notRun = /The desk server is not available, so the tool did not run/;

describe.for(["http", "stdio"])("over %s", (kind) => {
  test("if the server dies in a call, its outcome is unknown, it is not repeated, and the next call works", async () => {
    const desk = await startDesk(kind);
    const { app, call, resultOf } = await startAgent({ ...desk.options, tools: unasked("crash", "count") });
    const { sessionId } = await call("crash");
    expect(await app.lines(sessionId)).toContain("desk.crash outcome_unknown");
    expect(await resultOf("count", {}, { sessionId })).toBe('"call 1"');
    expect(desk.done()).toEqual(["crash"]);
  });

  test("Stop cancels the call at the server", async () => {
    const desk = await startDesk(kind);
    const { app, call } = await startAgent({ ...desk.options, tools: unasked("hang") });
    const { sessionId } = await call("hang", {}, { wait: false });
    await expect.poll(desk.done, { timeout: 30_000 }).toHaveLength(1);
    await app.rpc.stopRun({ sessionId });
    await expect.poll(desk.done).toContain("aborted");
    expect(await app.lines(sessionId)).toContain("desk.hang outcome_unknown");
  });

  test("a result of more than 10 MB is not read to its end", async () => {
    const { resultOf } = await startAgent({ ...(await startDesk(kind)).options, tools: unasked("flood") });
    expect(await resultOf("flood")).toContain("The desk server failed during the call");
  });
});

test("a call that outlasts its time is cancelled, with an unknown outcome", async () => {
  const desk = await startDesk("http");
  const { app, call } = await startAgent({ ...desk.options, tools: { hang: { approval: false, timeoutMs: heldMs } } });
  const deadline = holdTimers(heldMs);
  const called = call("hang");
  await expect.poll(desk.done).toHaveLength(1);
  deadline.expire();
  const { sessionId, turn } = await called;
  expect(turn).toMatchObject({ state: RunState.COMPLETED, text: "Done." });
  expect(await app.lines(sessionId)).toContain("desk.hang outcome_unknown");
  await expect.poll(desk.done).toEqual([expect.stringMatching(/^hang/), "aborted"]);
});

test.for([
  ["drops connections", (request) => request.socket.destroy(), notRun],
  ["never answers", (_request, _response, deadline) => deadline.expire(), notRun],
  ["answers 500", (_, response) => response.writeHead(500).end("db.internal is down"), notRun],
  ["answers 401", (_, response) => response.writeHead(401).end(), /refused the credentials/],
])("a server that %s from the start fails its calls, and then comes back", async ([, fault, told]) => {
  stopClock();
  const desk = await startDesk("http");
  const { intercept } = desk.host;
  const deadline = holdTimers(heldMs);
  desk.host.intercept = (request, response) => fault(request, response, deadline);
  const options = { ...desk.options, tools: unasked("open"), connectTimeoutMs: heldMs };
  const { app, call, read, offered, logged, resultOf } = await startAgent(options);
  const { sessionId, turn } = await call("open", { subject: "one" });
  expect(turn).toMatchObject({ state: RunState.COMPLETED, text: "Done." });
  expect(await app.lines(sessionId)).toContain("desk.open failed");
  expect(read()[0]).toMatch(told);
  expect(read()[0]).not.toContain("db.internal");
  expect(logged[0]).toContain("Listing the tools of the MCP server desk failed");

  desk.host.intercept = intercept;
  skipTime(5_000);
  // A step starts the listing, but waits only briefly for it.
  await expect.poll(() => app.ask("hello").then(() => offered()[0].description)).toContain("Open a ticket");
  expect(await resultOf("open", { subject: "two" })).toBe('"Opened two"');
  expect(desk.done()).toEqual(["open two"]);
});

test.for([
  ["does not exist", { command: "test/mcp/no-such-program" }],
  ["exits at once", { command: process.execPath, args: ["-e", "console.log('Usage: desk')"] }],
  ["says nothing", { command: process.execPath, args: ["-e", "process.stdin.resume()"], connectTimeoutMs: 300 }],
])("a program that %s fails its calls", async ([, options]) => {
  const { resultOf } = await startAgent({ ...options, tools: unasked("open") });
  expect(await resultOf("open")).toMatch(notRun);
});

test("a server that restarts between calls costs none, and one that stays down keeps its tools on offer", async () => {
  const desk = await startDesk("http");
  const { call, resultOf, offered, logged } = await startAgent({ ...desk.options, tools: unasked("open") });
  const { sessionId } = await call("open", { subject: "one" });
  desk.host.crash();
  expect(await resultOf("open", { subject: "two" }, { sessionId })).toBe('"Opened two"');

  desk.host.intercept = (request) => request.socket.destroy();
  skipTime(5 * 60_000);
  expect(await resultOf("open", { subject: "three" }, { sessionId })).toMatch(notRun);
  await expect.poll(() => logged.join()).toContain("Listing the tools");
  expect(offered()[0].description).toContain("Open a ticket");
  expect(desk.done()).toEqual(["open one", "open two"]);
});

test("a call that finds no free connection in time fails, and has not run", async () => {
  const desk = await startDesk("http");
  const tools = { ...unasked("book"), open: { approval: false, timeoutMs: 2 * heldMs } };
  const { call, resultOf } = await startAgent({ ...desk.options, tools, maxConnections: 1 });
  await call("book", { room: "Oak" });
  // Half of a call's time is for waiting.
  const wait = holdTimers(heldMs);
  const result = resultOf("open", { subject: "one" });
  await expect.poll(wait.count).toBe(1);
  wait.expire();
  expect(await result).toContain("too many calls in progress, so the tool did not run");
  expect(desk.done()).toEqual(["book Oak"]);
});

test.for([
  [429, "failed"],
  [502, "outcome_unknown"],
])("a gateway's %i for the call itself leaves it %s", async ([status, state]) => {
  const desk = await startDesk("http");
  const { app, call } = await startAgent({ ...desk.options, tools: unasked("count") });
  const { sessionId } = await call("count");
  let posts = 0;
  // The first is the check that the connection still works.
  desk.host.intercept = (request, response, pass) =>
    request.method === "POST" && ++posts === 2 ? response.writeHead(status).end() : pass();
  await call("count", {}, { sessionId });
  expect((await app.lines(sessionId)).at(-2)).toBe(`desk.count ${state}`);
});
