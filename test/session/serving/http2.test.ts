import { once } from "node:events";
import { connect, createServer } from "node:http2";
import { createClient } from "@connectrpc/connect";
import {
  createConnectTransport,
  createGrpcTransport,
  createGrpcWebTransport,
  Http2SessionManager,
} from "@connectrpc/connect-node";
import { RunState, SessionService } from "sidecall/protocol";
import { createSidecall, defineAgent } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { describeItem, refusal } from "../app.js";

async function startHttp2(createTransport = createGrpcTransport) {
  const authenticated: Request[] = [];
  const logged: unknown[] = [];
  const sidecall = createSidecall({
    agents: { test: defineAgent({ model: scriptedModel(["Hello there."]) }) },
    authenticate(request) {
      authenticated.push(request);
      const token = request.headers.get("authorization");
      if (token === "broken") throw new Error("the directory is down");
      return token === "ann" ? { userId: token } : null;
    },
    database: ":memory:",
    logger: { error: (line) => logged.push(line) },
  });
  const server = createServer(sidecall.node);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  const sessionManager = new Http2SessionManager(baseUrl);
  onTestFinished(async () => {
    sessionManager.abort();
    server.close();
    await sidecall.close();
  });
  const as = (token: string) => {
    const withToken = (next) => (request) => {
      request.header.set("authorization", token);
      return next(request);
    };
    const options = { baseUrl, httpVersion: "2", sessionManager, interceptors: [withToken] };
    return createClient(SessionService, createTransport(options));
  };
  return { sidecall, server, baseUrl, authenticated, logged, as, rpc: as("ann") };
}

describe.for([
  ["gRPC", createGrpcTransport],
  ["gRPC-Web", createGrpcWebTransport],
  ["Connect", createConnectTransport],
])("%s over HTTP/2", ([, createTransport]) => {
  test("answers a message, and streams the session until the server closes", async () => {
    const { rpc, sidecall, logged } = await startHttp2(createTransport);
    const { sessionId, turn } = await rpc.sendMessage({ text: "hi", wait: true });
    expect(turn).toMatchObject({ state: RunState.COMPLETED, text: "Hello there." });

    const lines = [];
    for await (const update of rpc.subscribe({ sessionId })) {
      lines.push(...(update.snapshot?.items.map(describeItem) ?? []));
      await sidecall.close();
    }
    expect(lines).toEqual(["user: hi", "assistant: Hello there."]);
    expect(logged).toEqual([]);
  });

  test("gives each refusal its code and its words", async () => {
    const { rpc, as, sidecall } = await startHttp2(createTransport);
    const follow = (client) => client.subscribe({ sessionId: "missing" })[Symbol.asyncIterator]().next();
    expect(await refusal(rpc.sendMessage({}))).toMatch(/^InvalidArgument: text/);
    expect(await refusal(follow(rpc))).toMatch(/^NotFound: \w/);
    expect(await refusal(as("eve").sendMessage({}))).toBe("Unauthenticated: the request was not authenticated");
    expect(await refusal(follow(as("eve")))).toMatch(/^Unauthenticated: /);
    expect(await refusal(as("broken").sendMessage({}))).toMatch(/^Internal: internal error \w+; the server's log/);
    await sidecall.close();
    expect(await refusal(rpc.sendMessage({}))).toBe("Unavailable: the server is shutting down");
  });

  test("refuses a body that is too large or is a stranger's, and the connection goes on", async () => {
    const { rpc, as, server } = await startHttp2(createTransport);
    let connections = 0;
    server.on("session", () => connections++);
    const text = "x".repeat(3_000_000);
    expect(await refusal(rpc.sendMessage({ text }))).toMatch(/^ResourceExhausted: /);
    expect(await refusal(as("eve").sendMessage({ text }))).toMatch(/^Unauthenticated: /);
    expect((await rpc.sendMessage({ text: "hi", wait: true })).turn.text).toBe("Hello there.");
    expect(connections).toBe(1);
  });

  test("goes on when a stream's reader leaves, with nothing in the log", async () => {
    const { rpc, server, logged } = await startHttp2(createTransport);
    const { sessionId } = await rpc.sendMessage({ text: "hi", wait: true });
    const request = once(server, "request");
    const reader = new AbortController();
    const updates = rpc.subscribe({ sessionId }, { signal: reader.signal })[Symbol.asyncIterator]();
    await updates.next();
    const [, response] = await request;
    reader.abort();
    await once(response, "close");
    expect(await refusal(rpc.getSession({ sessionId }))).toBe("not refused");
    expect(logged).toEqual([]);
  });
});

test("authenticate gets the URL that the pseudo-headers make, and the request's headers", async () => {
  const { rpc, baseUrl, authenticated } = await startHttp2();
  await rpc.sendMessage({ text: "hi" });
  const [{ url, method, headers }] = authenticated;
  expect([method, url]).toEqual(["POST", `${baseUrl}/sidecall.v1.SessionService/SendMessage`]);
  expect(headers.get("authorization")).toBe("ann");
});

test.for([
  ["application/grpc", "trailers", { "grpc-status": "16" }],
  ["application/json", "response", { ":status": 401 }],
])("a stranger's %s request is refused and closed while its body is still open", async ([type, part, expected]) => {
  const { baseUrl } = await startHttp2();
  const connection = connect(baseUrl);
  onTestFinished(() => connection.destroy());
  const path = "/sidecall.v1.SessionService/SendMessage";
  const stream = connection.request({ ":method": "POST", ":path": path, "content-type": type });
  stream.write("{");
  const [fields] = await once(stream.resume(), part);
  expect(fields).toMatchObject(expected);
  await expect.poll(() => stream.closed).toBe(true);
});
