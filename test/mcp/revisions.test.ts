import { json } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../session/app.js";
import { answerTo, longId } from "./by-hand.mjs";
import { signInUrl } from "./desk.mjs";
import { createHotel, payUrl } from "./hotel.mjs";
import { startAgent, startDesk, unasked } from "./setup.js";

vi.setConfig({ testTimeout: 60_000 });

const program = (...args) => ({ command: process.execPath, args });
const names = (tools) => tools.map(({ name }) => name);

async function hotelOverHttp() {
  const spa = { isOpen: false };
  const announce = () => handler.notify.toolsChanged();
  const die = () => server.closeAllConnections();
  const handler = createMcpHandler(({ era }) => createHotel({ era, die, announce, spa }), { legacy: "reject" });
  onTestFinished(() => handler.close());
  const { server, url } = await listen(toNodeHandler(handler));
  return { url, spa, announce };
}

const answer = (app, sessionId, { callId }, outcome = { case: "json", value: "{}" }) =>
  app.rpc.submitToolResult({ sessionId, callId, outcome, wait: true });

describe.for(["http", "stdio"])("2026-07-28, over %s", (kind) => {
  const start = async (...tools) =>
    startAgent({
      ...(kind === "http" ? { url: (await hotelOverHttp()).url } : program("test/mcp/hotel.mjs", "stdio")),
      tools: unasked(...tools),
    });

  test("is chosen, with its headers and its data of any type, and a server's death ends the call", async () => {
    const { app, call, read } = await start("era", "rooms", "crash");
    const { sessionId } = await call("era");
    await call("rooms", { region: "north" }, { sessionId });
    expect(read()).toEqual(['"modern"', '["north",null]']);
    await call("crash", {}, { sessionId });
    expect(await app.lines(sessionId)).toContain("desk.crash outcome_unknown");
  });

  test("a call that needs input shows a form and a link, and goes on with the answers", async () => {
    const { app, call, read } = await start("book");
    const { sessionId } = await call("book");
    const questions = async () =>
      (await app.session(sessionId)).items.map(({ content }) => content.value).filter((each) => each.form);
    await expect.poll(questions).toHaveLength(2);
    const [guest, pay] = await questions();
    expect([guest.form, pay.form]).toMatchObject([
      { message: "Who is staying?", url: "" },
      { message: "Pay the deposit.", url: payUrl },
    ]);
    await answer(app, sessionId, guest, { case: "json", value: '{"name":"Ann"}' });
    await answer(app, sessionId, pay);
    expect(JSON.parse(JSON.parse(read()[0]))).toEqual({ name: "Ann", nights: 1, pay: "accept" });
  });

  test("a tool that a call adds is offered", async () => {
    const { app, call, offered, resultOf } = await start("open_spa", "spa");
    const { sessionId } = await call("open_spa");
    await expect.poll(() => app.ask("hi", { sessionId }).then(() => names(offered()))).toContain("desk_spa");
    expect(await resultOf("spa", {}, { sessionId })).toBe('"Steam"');
  });
});

test("a change of tools is heard though no call has been made", async () => {
  const { url, spa, announce } = await hotelOverHttp();
  const { app, offered } = await startAgent({ url, tools: unasked("era", "spa") });
  await app.ask("hi");
  expect(names(offered())).toEqual(["desk_era"]);
  spa.isOpen = true;
  announce();
  await expect.poll(() => app.ask("hi").then(() => names(offered()))).toContain("desk_spa");
});

describe.for(["http", "stdio"])("2025-11-25, over %s", (kind) => {
  const start = async (...tools) => startAgent({ ...(await startDesk(kind)).options, tools: unasked(...tools) });

  test("a link is shown, whether the server asks for the visit or turns the call away for it", async () => {
    const { app, call, read } = await start("sign_in", "private");
    const { sessionId, turn } = await call("sign_in");
    expect(turn.pendingCalls).toMatchObject([{ form: { message: "Sign in.", url: signInUrl } }]);
    await answer(app, sessionId, turn.pendingCalls[0]);
    const [link] = (await call("private", {}, { sessionId })).turn.pendingCalls;
    expect(link.form.url).toBe(signInUrl);
    await answer(app, sessionId, link);
    expect(read()).toEqual(['"accept"', '"Welcome"']);

    const other = await call("private");
    await answer(app, other.sessionId, other.turn.pendingCalls[0], { case: "denied", value: true } as never);
    expect(read()).toEqual(["Failed. The user did not go on at the link, so the tool did not run."]);
  });

  test("a tool that one session gains is offered in its conversation, and in no other", async () => {
    const { app, call, offered, resultOf } = await start("unlock", "vault");
    const { sessionId } = await call("unlock");
    await expect.poll(() => app.ask("hi", { sessionId }).then(() => names(offered()))).toContain("desk_vault");
    expect(await resultOf("vault", {}, { sessionId })).toBe('"Gold"');
    await app.ask("hi");
    expect(names(offered())).toEqual(["desk_unlock"]);
  });
});

async function byHandOverHttp(type, frame) {
  const { url } = await listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = (await json(request)) as { id?: unknown };
    const text = answerTo(message as never);
    if (text) response.writeHead(200, { "content-type": type }).end(frame(text));
    else response.writeHead(message.id ? 500 : 202).end();
  });
  return { url };
}

test.for([
  ["JSON", () => byHandOverHttp("application/json", (text) => text)],
  ["events", () => byHandOverHttp("text/event-stream", (text) => `data: ${text.replace("\n", "\r\ndata: ")}\r\n\r\n`)],
  ["a program that exits on a new method", () => program("test/mcp/by-hand.mjs", "stdio", "exit")],
  ["a program that ignores one", () => ({ ...program("test/mcp/by-hand.mjs", "stdio"), connectTimeoutMs: 4_000 })],
] as const)("an old server's nulls and 64-bit ids are read, from %s", async ([, serve]) => {
  const { call, read } = await startAgent({ ...(await serve()), tools: unasked("plain", "data", "both") });
  const { sessionId } = await call("plain");
  for (const name of ["data", "both"]) await call(name, {}, { sessionId });
  await call("plain", { id: Number(longId) }, { sessionId });
  expect(read()).toEqual([
    '"Fine"',
    `{"id":"${longId}","parent":null}`,
    `{"id":"${longId}"}`,
    expect.stringMatching(/^Failed\..*too many digits/),
  ]);
});

test("a large result is cut, and says so", async () => {
  const { resultOf } = await startAgent({ ...(await startDesk("http")).options, tools: unasked("report") });
  const read = await resultOf("report");
  expect(Buffer.byteLength(read)).toBeGreaterThan(250_000);
  expect(JSON.parse(read)).toMatch(/^"😀"\n.*\[Cut: this is only the start of a result of 1000000 characters/s);
});
