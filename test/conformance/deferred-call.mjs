// Checks a worker in another language: node test/conformance/deferred-call.mjs COMMAND [ARGUMENT...]
// It leaves a call deferred, and runs the command twice, with the variables below. The first run must settle the call
// with {"url": "/boots.mp4"}. The second is refused, and must exit with 0 all the same.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createGrpcServer } from "node:http2";
import { defineTool } from "sidecall";
import { RunState } from "sidecall/protocol";
import { authenticateKeys, createSidecall, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";

const contract = defineTool({ name: "render", description: "Render.", mode: "backend", approval: false });
const [calls, results] = [[], []];
const render = implement(contract, (_input, { callId, defer }) => {
  calls.push(callId);
  return defer();
});
const model = scriptedModel(({ step, resultOf }) => {
  if (step === 0) return { call: contract };
  results.push(resultOf(contract));
  return "It is ready.";
});
const agents = { studio: { model, tools: [render] } };
const sidecall = createSidecall({ agents, authenticate: authenticateKeys(), database: ":memory:" });
const servers = [createServer(sidecall.node), createGrpcServer(sidecall.node)];
const [address, grpcAddress] = await Promise.all(servers.map(listen));

const backend = sidecall.as({ userId: "zoë 1" });
const { sessionId } = await backend.sendMessage({ text: "Render my boots.", wait: true });
const env = {
  ...process.env,
  SIDECALL_URL: `http://${address}`,
  GRPC_ADDRESS: grpcAddress,
  SECRET_KEY: (await sidecall.keys.create({ kind: "secret" })).token,
  USER_ID: "zoë 1",
  SESSION_ID: sessionId,
  CALL_ID: calls[0],
};
const [command, ...args] = process.argv.slice(2);
for (const run of ["first", "second"]) {
  const [code] = await once(spawn(command, args, { env, stdio: "inherit", timeout: 60_000 }), "exit");
  assert.equal(code, 0, `The worker's ${run} run failed.`);
}
for await (const _ of backend.subscribe({ sessionId }, { timeoutMs: 20_000 })) {
  if ((await backend.getSession({ sessionId })).session.run.state === RunState.COMPLETED) break;
}
assert.deepEqual(results, [{ ok: true, value: { url: "/boots.mp4" } }]);
await sidecall.close();
for (const server of servers) server.close();
console.log("The worker settled the call once.");

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `127.0.0.1:${server.address().port}`;
}
