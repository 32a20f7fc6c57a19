import { once } from "node:events";
import { createServer } from "node:http2";
import { create, setExtension } from "@bufbuild/protobuf";
import { AnySchema, anyPack } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, createRouterTransport } from "@connectrpc/connect";
import { connectNodeAdapter, createConnectTransport, createGrpcTransport } from "@connectrpc/connect-node";
import { Need, SessionService } from "sidecall/protocol";
import { serviceTools } from "sidecall/services";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { gate, startApp } from "../session/app.js";
import { recordingModel, resultsIn, toolsIn } from "../session/models.js";
import { importGenerated, protoWith, samples } from "./buf.js";

const { Accounts, Tools } = await importGenerated(samples, "sample/v1/sample_sidecall.ts");

describe.each([
  ["gRPC", createGrpcTransport],
  ["Connect", createConnectTransport],
])("over %s", (_, createTransport) => {
  async function calling(method, input, implementation, fields, spec = {}) {
    const handler = vi.fn(implementation);
    const server = createServer(
      connectNodeAdapter({ routes: (router) => router.service(Accounts, { getBalance: handler, close: handler }) }),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    const connections = [];
    server.on("session", (connection) => connections.push(connection));
    const cut = () => connections.map((connection) => connection.destroy());
    onTestFinished(() => void server.close(cut()));
    const tools = serviceTools(Accounts, {
      transport: createTransport({
        baseUrl: `http://127.0.0.1:${server.address().port}`,
        httpVersion: "2",
        readMaxBytes: 10_000,
      }),
      methods: { getBalance: spec, close: spec },
      headers: async ({ user }) => ({ authorization: `for ${user.userId}` }),
    });
    const model = recordingModel([{ call: `Accounts.${method}`, input }, "done"]);
    const app = await startApp({ model, tools });
    const { sessionId, turn } = await app.ask("go", fields);
    const approve = () =>
      app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
    return { app, sessionId, turn, model, handler, approve, cut, read: () => resultsIn(model.requests.at(-1))[0] };
  }

  test("a method with no side effects just runs, as the user", async () => {
    const { model, handler, read } = await calling("GetBalance", { accountId: "9007199254740993" }, () => ({}));
    expect(toolsIn(model.requests[0])).toEqual(["Accounts_Close", "Accounts_GetBalance"]);
    expect(model.requests[0].tools[1].description).toBe("Reads a balance.");
    const [[{ accountId }, { requestHeader }]] = handler.mock.calls;
    expect([accountId, requestHeader.get("authorization"), read()]).toEqual([
      9007199254740993n,
      "for ann",
      '{"cents":"0","linked":{}}',
    ]);
  });

  test("any other asks first, and a refusal reaches the model in the service's words", async () => {
    const { turn, handler, approve, read } = await calling("Close", { accountId: 1 }, () =>
      Promise.reject(new ConnectError("Not empty.", Code.FailedPrecondition)),
    );
    expect([turn.pendingCalls[0].needs, handler.mock.calls.length]).toEqual([Need.APPROVAL, 0]);
    await approve();
    expect(read()).toBe("Failed. failed_precondition: Not empty.");
  });

  test("a deferred method is told which call to settle, and its own response is not the result", async () => {
    const { app, handler, read } = await calling("GetBalance", { accountId: 1 }, () => ({}), {}, { deferred: true });
    const [[, { requestHeader }]] = handler.mock.calls;
    const ids = { sessionId: requestHeader.get("sidecall-session-id"), callId: requestHeader.get("sidecall-call-id") };
    const outcome = { case: "json", value: '{"cents":"5"}' };
    await app.sidecall.as({ userId: "ann" }).settleCall({ ...ids, outcome, wait: true });
    expect(read()).toBe(outcome.value);
  });

  test("a request that breaks a rule is never sent", async () => {
    const { handler, read } = await calling("GetBalance", {}, () => ({}));
    expect(read()).toMatch(/accountId: .*greater than 0/);
    expect(handler).not.toHaveBeenCalled();
  });

  test("an internal error's words go only to the log", async () => {
    const { app, read } = await calling("GetBalance", { accountId: 1 }, () =>
      Promise.reject(new ConnectError("db 10.1.2.3", Code.Internal)),
    );
    expect(read()).toMatch(/^Failed\. The service failed with internal\. \(error \w+\)$/);
    expect(app.logged.join()).toContain("10.1.2.3");
  });

  test("a connection that is cut during a change leaves its outcome unknown", async () => {
    const started = gate();
    const { approve, cut, read, handler } = await calling("Close", { accountId: 1 }, () => new Promise(started.open));
    await Promise.all([approve(), started.opened.then(cut)]);
    expect(read()).toMatch(/^Outcome unknown/);
    expect(handler).toHaveBeenCalledOnce();
  });

  test("a change whose response was too large is not called a failure", async () => {
    const { approve, read } = await calling("Close", { accountId: 1 }, () => ({ pin: "1".repeat(20_000) }));
    await approve();
    expect(read()).toMatch(/^Outcome unknown.* resource_exhausted/);
  });

  test("fields marked debug_redact never reach the model", async () => {
    const { read } = await calling("GetBalance", { accountId: 1 }, () => ({
      pin: "1234",
      linked: { a: { pin: "1234" } },
    }));
    expect(JSON.parse(read())).toEqual({ cents: "0", linked: { a: { cents: "0", linked: {} } } });
  });

  test.for([
    [undefined, 60_000],
    [90_000, 90_000],
    [2 ** 31 - 1, 99_999_999],
  ])("a tool's timeoutMs of %s gives the service a deadline of %i ms", async ([timeoutMs, sent]) => {
    const { handler } = await calling("GetBalance", { accountId: 1 }, () => ({}), {}, { timeoutMs });
    const [[, { requestHeader }]] = handler.mock.calls;
    expect(requestHeader.get("connect-timeout-ms") ?? requestHeader.get("grpc-timeout")).toMatch(RegExp(`^${sent}m?$`));
  });

  test("stop cancels the call", async () => {
    const started = gate();
    const { app, sessionId } = await calling(
      "GetBalance",
      { accountId: 1 },
      (_, { signal }) => new Promise(() => started.open(signal)),
      { wait: false },
    );
    const signal = await started.opened;
    await app.rpc.stopRun({ sessionId });
    await expect.poll(() => signal.aborted).toBe(true);
  });
});

test("fields marked debug_redact are also taken out of an Any", async () => {
  const body = `import "google/protobuf/any.proto";
    message Card { string brand = 1; string pin = 2 [debug_redact = true]; }
    message Wallet { repeated google.protobuf.Any things = 1; }
    service S { rpc Get(Card) returns (Wallet) { option idempotency_level = NO_SIDE_EFFECTS; } }`;
  const { S } = await importGenerated(protoWith(body), "app_sidecall.ts");
  const card = anyPack(S.method.get.input, create(S.method.get.input, { brand: "Visa", pin: "1234" }));
  const transport = createRouterTransport((router) =>
    router.service(S, { get: () => ({ things: [card, anyPack(AnySchema, card)] }) }),
  );
  const model = recordingModel([{ call: "S.Get", input: {} }, "done"]);
  await (await startApp({ model, tools: serviceTools(S, { transport, methods: ["get"] }) })).ask("go");
  const shown = { "@type": "type.googleapis.com/app.Card", brand: "Visa" };
  expect(JSON.parse(resultsIn(model.requests[1])[0])).toEqual({
    things: [shown, { "@type": "type.googleapis.com/google.protobuf.Any", value: shown }],
  });
});

test("an extension that is marked debug_redact is taken out too", async () => {
  const proto = `syntax = "proto2"; package app;
    message Card { extensions 1 to 2; }
    extend Card { optional string brand = 1; optional string pin = 2 [debug_redact = true]; }
    service S { rpc Get(Card) returns (Card) { option idempotency_level = NO_SIDE_EFFECTS; } }`;
  const { S } = await importGenerated({ "app.proto": proto }, "app_sidecall.ts");
  const card = create(S.method.get.output);
  for (const extension of S.file.extensions) setExtension(card, extension, "set");
  const transport = createRouterTransport((router) => router.service(S, { get: () => card }));
  const model = recordingModel([{ call: "S.Get", input: {} }, "done"]);
  await (await startApp({ model, tools: serviceTools(S, { transport, methods: ["get"] }) })).ask("go");
  expect(JSON.parse(resultsIn(model.requests[1])[0])).toEqual({ "[app.brand]": "set" });
});

test("a service from protoc-gen-es works, with what its descriptor lacks given by hand", async () => {
  const other = await startApp({ model: recordingModel(["hi"]) });
  const { sessionId } = await other.ask("hello");
  const tools = serviceTools(SessionService, {
    transport: createConnectTransport({ baseUrl: other.url, httpVersion: "1.1" }),
    methods: { getSession: { name: "peek", description: "Reads a session." } },
    headers: ({ user }) => ({ authorization: user.userId }),
  });
  const model = recordingModel([{ call: "peek", input: { sessionId } }, "done"]);
  await (await startApp({ model, tools })).ask("go");
  expect(JSON.parse(resultsIn(model.requests[1])[0]).session.items[1].message.text).toBe("hi");
});

test.each([
  [Accounts, "nope", /does not exist. It has: getBalance/],
  [Accounts, "watch", /streams/],
  [Tools, "kinds", /a tool for the page/],
])("a method that cannot be a tool is refused at once (%#)", (service, method, problem) => {
  expect(() => serviceTools(service, { methods: [method] })).toThrow(problem);
});

test("a default name that would be too long is the method's alone", async () => {
  const [fits, long] = ["A".repeat(62), "B".repeat(63)];
  const body = `message M {} service S { rpc ${fits}(M) returns (M); rpc ${long}(M) returns (M); }`;
  const { S } = await importGenerated(protoWith(body), "app_sidecall.ts");
  const tools = serviceTools(S, { methods: Object.keys(S.method) });
  expect(tools.map(({ name }) => name)).toEqual([`S.${fits}`, long]);
});
