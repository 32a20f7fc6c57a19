import { createClient } from "@connectrpc/connect";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { compressionGzip, createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-node";
import { SessionService } from "sidecall/protocol";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { refusal, startApp } from "./app.js";

const agent = { model: scriptedModel(["hi"]) };

test.each([
  ["Connect in binary", createConnectTransport, {}],
  ["Connect in JSON", createConnectTransport, { useBinaryFormat: false }],
  ["Connect with a deadline", createConnectTransport, { defaultTimeoutMs: 10_000 }],
  ["Connect compressed", createConnectTransport, { sendCompression: compressionGzip, compressMinBytes: 0 }],
  ["gRPC-Web", createGrpcWebTransport, {}],
])(
  "a stream over %s gives its snapshot or its error, and ends cleanly with the server",
  async (_, transport, options) => {
    const app = await startApp(agent);
    const { sessionId } = await app.ask("go");
    const rpc = createClient(SessionService, transport({ baseUrl: app.url, httpVersion: "1.1", ...options }));
    const open = (id) =>
      rpc.subscribe({ sessionId: id }, { headers: { authorization: "ann" } })[Symbol.asyncIterator]();
    expect(await refusal(open("missing").next())).toBe("NotFound: session_id names no session of yours");
    const stream = open(sessionId);
    expect((await stream.next()).value.update.snapshot).toEqual(await app.session(sessionId));
    await app.sidecall.close();
    for await (const { update } of { [Symbol.asyncIterator]: () => stream }) expect(update.events).toEqual([]);
  },
);

const framed = (json) => encodeEnvelope(0, Buffer.from(json));

test("on HTTP/1.1 a stream is not cut into chunks, and other answers keep their connection", async () => {
  const app = await startApp(agent);
  const json = JSON.stringify({ sessionId: (await app.ask("go")).sessionId });
  async function framingOf(method, type, body) {
    const headers = { authorization: "ann", "content-type": type };
    const response = await fetch(`${app.url}/sidecall.v1.SessionService/${method}`, { method: "POST", headers, body });
    await response.body.cancel();
    return [response.status, response.headers.get("connection"), response.headers.get("transfer-encoding")];
  }
  expect(await framingOf("Subscribe", "application/connect+json", framed(json))).toEqual([200, "close", null]);
  expect(await framingOf("GetSession", "application/json", json)).toEqual([200, "keep-alive", null]);
});

test.each([
  ["no message", Buffer.alloc(0), "invalid_argument"],
  ["two messages", Buffer.concat([framed("{}"), framed("{}")]), "invalid_argument"],
  ["broken JSON", framed("{"), "invalid_argument"],
  ["a length past the limit", Buffer.from([0, 0x7f, 0, 0, 0]), "resource_exhausted"],
])("a stream request with %s is refused", async (_, body, code) => {
  const { url } = await startApp(agent);
  const headers = { authorization: "ann", "content-type": "application/connect+json" };
  const response = await fetch(`${url}/sidecall.v1.SessionService/Subscribe`, { method: "POST", headers, body });
  expect(JSON.parse((await response.text()).slice(5)).error.code).toBe(code);
});
