import { once } from "node:events";
import { createServer } from "node:http2";
import { fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createConnectTransport, createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { SessionService } from "sidecall/protocol";
import { createSidecall } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";
import { Health, HealthCheckResponse_ServingStatus as Status } from "../../gen/ts/grpc/health/v1/health_pb.js";
import { ServerReflection } from "../../gen/ts/grpc/reflection/v1/reflection_pb.js";
import { KeyService } from "../../gen/ts/sidecall/admin/v1/key_service_pb.js";
import { registryFromProtos } from "../../sdk/protobuf/descriptors.js";
import { refusal } from "../../test/session/app.js";
import { systemClock } from "../clock.js";
import { errorResponse } from "../http/errors.js";
import { createHealth } from "./health.js";
import { AlphaReflection } from "./reflection.js";

async function start(next?) {
  const sidecall = createSidecall({
    agents: { test: { model: scriptedModel(["Hello."]) } },
    authenticate: ({ headers }) => (headers.get("authorization") === "ann" ? { userId: "ann" } : null),
    prefix: "/assistant",
    database: ":memory:",
  });
  const server = createServer((request, response) => sidecall.node(request, response, next?.bind(null, response)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const root = `http://127.0.0.1:${server.address().port}`;
  const sessionManager = new Http2SessionManager(root);
  onTestFinished(async () => {
    sessionManager.abort();
    server.close();
    await sidecall.close();
  });
  const client = (service, path = "", createTransport = createGrpcTransport) =>
    createClient(service, createTransport({ baseUrl: root + path, httpVersion: "2", sessionManager }));
  return { sidecall, client };
}

const asAnn = { headers: { authorization: "ann" } };

test("gRPC is answered at the root and under the prefix, with the same checks, and Connect only under it", async () => {
  const { client } = await start();
  for (const path of ["", "/assistant"]) {
    const { turn } = await client(SessionService, path).sendMessage({ text: "hi", wait: true }, asAnn);
    expect(turn.text).toBe("Hello.");
    expect(await refusal(client(SessionService, path).getUser({}))).toMatch(/^Unauthenticated/);
    expect(await refusal(client(KeyService, path).listKeys({}, asAnn))).toMatch(/^Unauthenticated/);
  }
  const connect = client(SessionService, "", createConnectTransport);
  expect(await refusal(connect.getUser({}, asAnn))).toMatch(/^Unimplemented/);
});

test("beside an app's own routes, health checks are left to the app", async () => {
  const { client } = await start((response) => response.writeHead(403).end());
  expect(await refusal(client(Health).check({}))).toMatch(/^PermissionDenied/);
  expect(await refusal(client(SessionService).getUser({}, asAnn))).toBe("not refused");
});

test("health checks know each service, and a watch ends as the server closes", async () => {
  const { client, sidecall } = await start();
  const health = client(Health);
  for (const service of ["", SessionService.typeName]) {
    expect((await health.check({ service })).status).toBe(Status.SERVING);
    expect((await health.list({})).statuses[service].status).toBe(Status.SERVING);
  }
  expect(await refusal(health.check({ service: "other" }))).toMatch(/^NotFound/);
  const told = [];
  for await (const { status } of health.watch({})) {
    told.push(status);
    await sidecall.close();
  }
  expect(told).toEqual([Status.SERVING, Status.NOT_SERVING]);
});

test("the server is not serving while its database cannot be used", async () => {
  let ready = () => Promise.reject(new Error("down"));
  const health = createHealth([], { ready: () => ready(), isClosed: () => false, clock: systemClock });
  const statuses = health.watch({ service: "" }, { signal: new AbortController().signal });
  expect((await statuses.next()).value.status).toBe(Status.NOT_SERVING);
  ready = () => Promise.resolve();
  expect((await statuses.next()).value.status).toBe(Status.SERVING);
});

test("watches are bounded, and one that its client leaves makes room", async () => {
  const health = (await start()).client(Health);
  const leaving = new AbortController();
  const watch = (signal?) => health.watch({}, { signal })[Symbol.asyncIterator]().next();
  await watch(leaving.signal);
  for (let batch = 0; batch < 9; batch++) await Promise.all(Array.from({ length: 111 }, () => watch()));
  expect(await refusal(watch())).toMatch(/^Unimplemented.*too many watches/);
  expect((await health.check({})).status).toBe(Status.SERVING);
  leaving.abort();
  await expect.poll(() => refusal(watch()), { timeout: 10_000 }).toBe("not refused");
});

test.for([ServerReflection, AlphaReflection])("$typeName describes all that is public, and no more", async (desc) => {
  const { client } = await start();
  async function ask(kind, value) {
    const requests = (async function* () {
      yield { messageRequest: { case: kind, value } };
    })();
    const answers = [];
    for await (const { messageResponse } of client(desc).serverReflectionInfo(requests)) answers.push(messageResponse);
    return answers[0].value;
  }
  const services = (await ask("listServices", "")).service.map(({ name }) => name);
  expect(services).toEqual(expect.arrayContaining([SessionService, KeyService, Health, desc].map((s) => s.typeName)));

  for (const symbol of [...services, "sidecall.v1.ErrorDetail"]) {
    const { fileDescriptorProto } = await ask("fileContainingSymbol", symbol);
    const files = fileDescriptorProto.map((bytes) => fromBinary(FileDescriptorProtoSchema, bytes));
    const registry = registryFromProtos(files);
    expect(registry.get(symbol).file.proto.name).toBe(files[0].name);
    expect(files.filter(({ name }) => name.includes("/log/"))).toEqual([]);
  }
  expect(await ask("fileContainingSymbol", "sidecall.v1.SessionService.Poll")).toEqual(
    await ask("fileByFilename", "sidecall/v1/session_service.proto"),
  );
  for (const [kind, value] of [
    ["fileByFilename", "sidecall/log/v1/log.proto"],
    ["fileContainingSymbol", "sidecall.log.v1.Entry"],
    ["fileContainingSymbol", "sidecall.v1.SessionService.Other"],
  ]) {
    expect(await ask(kind, value)).toMatchObject({ errorCode: Code.NotFound });
  }
});

test.for(["application/grpc", "application/grpc-web"])("a refusal in %s has its Retry-After once", (type) => {
  const error = new ConnectError("wait", Code.ResourceExhausted, { "Retry-After": "5" });
  const { header, trailer } = errorResponse({ header: new Headers({ "Content-Type": type }) }, error);
  expect([header.get("Retry-After"), trailer?.get("Retry-After")].filter(Boolean)).toEqual(["5"]);
});
