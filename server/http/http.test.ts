import { connect } from "node:net";
import { gzipSync } from "node:zlib";
import { getRequestListener } from "@hono/node-server";
import express from "express";
import { createSidecall } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";
import { collectGarbage } from "../../test/collect-garbage.js";
import { gate, listen } from "../../test/session/app.js";
import { bodyOf } from "./errors.js";

const path = "/assistant/sidecall.v1.SessionService/SendMessage";
const message = JSON.stringify({ text: "héllo", wait: true }, null, 2);
const post = (body, headers = {}) => ({
  method: "POST",
  headers: { "content-type": "application/json", ...headers },
  body,
});
const echo = () => ({ "/echo": async ({ body }) => ({ header: new Headers(), body: bodyOf(Buffer.from(body.text)) }) });

function create(options = {}) {
  const sidecall = createSidecall({
    agents: { test: { model: scriptedModel(({ text }) => text) } },
    authenticate: () => ({ userId: "me" }),
    database: ":memory:",
    prefix: "/assistant",
    adapters: [echo],
    ...options,
  });
  onTestFinished(() => sidecall.close());
  return sidecall;
}

const after = async (middleware) => (await listen(express().use(middleware).use(create().node))).url;

test.for([
  ["json", express.json()],
  ["raw", express.raw({ type: "*/*" })],
  ["text", express.text({ type: "*/*" })],
])("a body that express.%s() has read reaches RPCs and adapters, compressed or not", async ([, parser]) => {
  const url = await after(parser);
  for (const init of [post(message), post(gzipSync(message), { "content-encoding": "gzip" })]) {
    expect(await (await fetch(url + path, init)).json()).toMatchObject({ turn: { text: "héllo" } });
    expect(await (await fetch(`${url}/assistant/echo`, init)).text()).toBe("héllo");
  }
});

test("a parser lifts no limit, and lets no cross-site form in", async () => {
  const url = await after([express.json({ limit: "15mb" }), express.urlencoded()]);
  const send = async (init) => (await fetch(url + path, init)).json();
  expect(await send(post(JSON.stringify({ text: "x".repeat(3_000_000) })))).toMatchObject({
    code: "resource_exhausted",
  });
  expect(await send(post("[".repeat(50_000) + "]".repeat(50_000)))).toMatchObject({ code: "invalid_argument" });
  const form = await fetch(url + path, post("text=hello", { "content-type": "application/x-www-form-urlencoded" }));
  expect(form.status).toBe(415);
});

test("a body that the app has read and thrown away gets an error that says so", async () => {
  const url = await after((request, _response, next) => request.resume().on("end", next));
  const used = new Request(url + path, post(message));
  await used.text();
  for (const response of [await fetch(url + path, post(message)), await create().fetch(used)]) {
    expect((await response.json()).message).toContain("already read this request's body");
  }
});

test.for(["/assistant", undefined])(
  "mounted at a path with the prefix %s, `authenticate` sees all of it",
  async (prefix) => {
    const seen = [];
    const authenticate = (request) => seen.push(new URL(request.url).pathname) && { userId: "me" };
    const { url } = await listen(express().use("/assistant", create({ prefix, authenticate }).node));
    expect((await fetch(url + path, post(message))).status).toBe(200);
    expect(seen).toEqual([path]);
  },
);

test("the fetch handler compresses no response, since some hosts lose the header that says so", async () => {
  const text = "a".repeat(5_000);
  const init = post(JSON.stringify({ text, wait: true }), { "accept-encoding": "gzip" });
  const response = await create().fetch(new Request(`http://localhost${path}`, init));
  expect(response.headers.get("content-encoding")).toBeNull();
  expect(await response.json()).toMatchObject({ turn: { text } });
});

test("the fetch handler hears a caller leave after the host has dropped its Request", async () => {
  let heard = new AbortController().signal;
  const listening = async ({ signal }) => {
    heard = signal;
    return { header: new Headers(), body: bodyOf(Buffer.from("hi")) };
  };
  const sidecall = create({ adapters: [() => ({ "/s": listening })] });
  const leave = new AbortController();
  await sidecall.fetch(new Request("http://localhost/assistant/s", { ...post("{}"), signal: leave.signal }));
  await collectGarbage();
  leave.abort();
  expect(heard.aborted).toBe(true);
});

test("a stream is pulled no faster than it is read, and let go when its reader leaves", async () => {
  const [chunk, most] = [Buffer.alloc(2 ** 20), 1_000];
  let [pulled, isClosed] = [0, false];
  async function* flood() {
    try {
      while (++pulled < most) yield chunk;
    } finally {
      isClosed = true;
    }
  }
  const adapters = [() => ({ "/flood": async () => ({ header: new Headers(), body: flood() }) })];
  const { url } = await listen(create({ adapters }).node);
  let read = 0;
  for await (const bytes of (await fetch(`${url}/assistant/flood`, post("{}"))).body) {
    read += bytes.length;
    if (read > 3 * chunk.length) break;
  }
  await expect.poll(() => isClosed).toBe(true);
  expect(pulled).toBeLessThan(most);
});

test("a stream stops when the app's own middleware ends the response", async () => {
  let end = () => {};
  let isClosed = false;
  async function* interrupted() {
    try {
      yield Buffer.from("sent");
      end();
      yield Buffer.from("late");
    } finally {
      isClosed = true;
    }
  }
  const { node } = create({
    adapters: [() => ({ "/s": async () => ({ header: new Headers(), body: interrupted() }) })],
  });
  const { url } = await listen((request, response) => {
    end = () => response.end();
    node(request, response);
  });
  expect([await (await fetch(`${url}/assistant/s`, post("{}"))).text(), isClosed]).toEqual(["sent", true]);
});

test("a stream is let go if its client left while the app's middleware was at work", async () => {
  const [arrived, closed] = [gate(), gate()];
  async function* endless() {
    try {
      for (;;) yield Buffer.from("more");
    } finally {
      closed.open("closed");
    }
  }
  const { node } = create({ adapters: [() => ({ "/s": async () => ({ header: new Headers(), body: endless() }) })] });
  const untilGone = (_request, response, next) => arrived.open(response.once("close", () => next()));
  const { url } = await listen(express().use(express.json(), untilGone, node));
  const leave = new AbortController();
  fetch(`${url}/assistant/s`, { ...post("{}"), signal: leave.signal }).catch(() => {});
  await arrived.opened;
  leave.abort();
  expect(await closed.opened).toBe("closed");
});

test("a stream keeps each of its cookies, behind a wrapper of writeHead that returns nothing", async () => {
  const header = new Headers([
    ["set-cookie", "a=1"],
    ["set-cookie", "b=2"],
  ]);
  const { node } = create({ adapters: [() => ({ "/s": async () => ({ header, body: bodyOf(Buffer.from("hi")) }) })] });
  const { url } = await listen((request, response) => {
    const { writeHead } = response.setHeader("set-cookie", "app=0");
    response.writeHead = (...args) => void writeHead.apply(response, args);
    node(request, response);
  });
  const response = await fetch(`${url}/assistant/s`, post("{}"));
  expect([response.headers.getSetCookie(), await response.text()]).toEqual([["app=0", "a=1", "b=2"], "hi"]);
});

test.for([
  ["node", (sidecall) => sidecall.node],
  ["fetch", (sidecall) => getRequestListener(sidecall.fetch, { overrideGlobalObjects: false })],
])("after the %s handler refuses a body as too large, its connection takes the next request", async ([, handlerOf]) => {
  const { server } = await listen(handlerOf(create()));
  const socket = connect(server.address().port, "127.0.0.1");
  onTestFinished(() => void socket.destroy());
  let heard = "";
  socket.on("data", (bytes) => (heard += bytes));
  const large = JSON.stringify({ text: "a".repeat(20_000_000) });
  const head = `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n`;
  const sized = (body) => `${head}Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
  const chunked = `${head}Transfer-Encoding: chunked\r\n\r\n${large.length.toString(16)}\r\n${large}\r\n0\r\n\r\n`;
  socket.write(sized(large) + chunked + sized(message));
  await expect.poll(() => heard.match(/(?<=HTTP\/1.1 )\d+/g)).toEqual(["429", "429", "200"]);
});
