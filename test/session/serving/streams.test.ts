import { createClient } from "@connectrpc/connect";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { compressionGzip, createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-node";
import { SessionService } from "sidecall/protocol";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { refusal, startApp } from "../app.js";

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
    expect((await stream.next()).value.snapshot).toEqual(await app.session(sessionId));
    await app.sidecall.close();
    for await (const update of { [Symbol.asyncIterator]: () => stream }) expect(update.events).toEqual([]);
  },
);

const framed = (json) => encodeEnvelope(0, Buffer.from(json));

test.each([
  ["no message", Buffer.alloc(0), "invalid_argument", "has no message"],
  ["two messages", Buffer.concat([framed("{}"), framed("{}")]), "invalid_argument", "more than one message"],
  ["broken JSON", framed("{"), "invalid_argument", "JSON"],
  ["a bare message", '{"sessionId": "s"}', "invalid_argument", "must begin with a zero byte"],
  ["a short bare message", "{}", "invalid_argument", "must begin with a zero byte"],
  ["a length past the limit", Buffer.from([0, 0x7f, 0, 0, 0]), "resource_exhausted", "is larger than"],
])("a stream request with %s is refused", async (_, body, code, words) => {
  const { url } = await startApp(agent);
  const headers = { authorization: "ann", "content-type": "application/connect+json" };
  const response = await fetch(`${url}/sidecall.v1.SessionService/Subscribe`, { method: "POST", headers, body });
  const { error } = JSON.parse((await response.text()).slice(5));
  expect(error).toEqual({ code, message: expect.stringContaining(words) });
});
